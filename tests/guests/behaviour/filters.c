// seccomp filters judge the program's own calls, and nothing else.
#define _GNU_SOURCE
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "guest.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define GIVE(verdict) BPF_STMT(BPF_RET | BPF_K, (verdict))
#define IF_CALL(call, verdict) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (call), 0, 1), GIVE(verdict)

static long install(struct sock_filter* code, size_t bytes, int flags) {
  const struct sock_fprog filter = {bytes / sizeof *code, code};
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
}

static void answer(int call, unsigned verdict, int flags) {
  struct sock_filter code[] = {LOAD(nr), IF_CALL(call, verdict), GIVE(SECCOMP_RET_ALLOW)};
  CHECK(install(code, sizeof code, flags) == 0);
}

static int error_of(int call) { return syscall(call, 0, 0) == -1 ? errno : 0; }

static int status_after(void (*action)(void)) {
  const pid_t child = fork();
  if (child != 0) return status_of(child);
  action();
  _exit(0);
}

static int signal_after(void (*action)(void)) {
  const int status = status_after(action);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void allow_next_to_nothing(void) {
  struct sock_filter code[] = {LOAD(nr), IF_CALL(SYS_exit_group, SECCOMP_RET_ALLOW), GIVE(SECCOMP_RET_KILL_PROCESS)};
  CHECK(install(code, sizeof code, 0) == 0);
  spin(1);
  char text[32];
  CHECK(snprintf(text, sizeof text, "%g", strtod("2.5", NULL)) == 3);
}

static void break_the_rule(void) {
  allow_next_to_nothing();
  syscall(SYS_getuid);
}

static void stand_in_for_kernel(int signal, siginfo_t* info, void* context) {
  greg_t* const registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  CHECK(signal == SIGSYS && info->si_code == 1 && info->si_errno == 7 && info->si_syscall == SYS_getuid &&
        info->si_arch == AUDIT_ARCH_X86_64);
  CHECK(info->si_call_addr == (void*)registers[REG_RIP] && registers[REG_RAX] == SYS_getuid);
  registers[REG_RAX] = 1234;
}

static void trap_without_handler(void) {
  answer(SYS_getuid, SECCOMP_RET_TRAP | 7, 0);
  syscall(SYS_getuid);
}

static void trap_with_handler(void) {
  on_signal(SIGSYS, stand_in_for_kernel, 0);
  trap_without_handler();
  CHECK(syscall(SYS_getuid) == 1234);
}

static void stack_filters(void) {
  answer(SYS_getuid, SECCOMP_RET_ERRNO | EDOM, 0);
  answer(SYS_getuid, SECCOMP_RET_ERRNO | ERANGE, 0);
  answer(SYS_getuid, SECCOMP_RET_LOG, 0);
  answer(SYS_getgid, SECCOMP_RET_TRACE, 0);
  answer(SYS_geteuid, SECCOMP_RET_USER_NOTIF, 0);
  CHECK(error_of(SYS_getuid) == ERANGE && error_of(SYS_getgid) == ENOSYS && error_of(SYS_geteuid) == ENOSYS);
  CHECK(prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == -1);
  answer(SYS_execveat, SECCOMP_RET_KILL_PROCESS, 0);
  execl("/proc/self/exe", "filters", "after exec", NULL);
  CHECK(!"the exec failed");
}

static void* die_alone(void* unused) {
  answer(SYS_getgid, SECCOMP_RET_KILL_THREAD, 0);
  syscall(SYS_getgid);
  CHECK(!"the thread lived");
  return unused;
}

static void* filter_all_threads(void* unused) {
  answer(SYS_getuid, SECCOMP_RET_ERRNO | EDOM, SECCOMP_FILTER_FLAG_TSYNC);
  return unused;
}

static void* expect_inherited(void* unused) {
  CHECK(error_of(SYS_getuid) == EDOM);
  return unused;
}

static void filter_threads(void) {
  void* (*const jobs[])(void*) = {die_alone, filter_all_threads, expect_inherited};
  for (int job = 0; job < 3; ++job) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, jobs[job], NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(error_of(SYS_getgid) == 0 && error_of(SYS_getuid) == (job == 0 ? 0 : EDOM));
  }
}

static void go_strict(void) {
  if (prctl(PR_GET_SECCOMP) != 0) abort();  // A container has a filter already.
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0 && write(2, "", 0) == 0);
}

static void offer_bad_filters(void) {
  struct sock_filter jumps_out[] = {BPF_STMT(BPF_JMP | BPF_JA, 1), GIVE(SECCOMP_RET_KILL_PROCESS)};
  struct sock_filter reads_too_far[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 64), GIVE(SECCOMP_RET_KILL_PROCESS)};
  CHECK(install(jumps_out, sizeof jumps_out, 0) == -1 && errno == EINVAL);
  CHECK(install(reads_too_far, sizeof reads_too_far, 0) == -1 && errno == EINVAL);
  CHECK(install(jumps_out, 0, 0) == -1 && errno == EINVAL);
  CHECK(install((struct sock_filter*)8, 8, 0) == -1 && errno == EFAULT);
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
}

int main(int count, char** arguments) {
  if (strcmp(arguments[count - 1], "after exec") == 0) {
    CHECK(error_of(SYS_getuid) == ERANGE);
    spin(10);
    return 0;
  }
  CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  offer_bad_filters();
  CHECK(status_after(allow_next_to_nothing) == 0 && signal_after(break_the_rule) == SIGSYS);
  CHECK(status_after(trap_with_handler) == 0 && signal_after(trap_without_handler) == SIGSYS);
  CHECK(status_after(stack_filters) == 0);
  CHECK(status_after(filter_threads) == 0);
  CHECK(signal_after(go_strict) == (prctl(PR_GET_SECCOMP) == 0 ? SIGKILL : SIGABRT));
}
