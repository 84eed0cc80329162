// random_calls SEED STEPS: makes random memory, descriptor, signal and process calls, and prints what each did. It
// prints no address, ID or time, so the output must be the same natively and under the engine.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define ONE_OF(...) ((const long[]){__VA_ARGS__}[below(sizeof((const long[]){__VA_ARGS__}) / sizeof(long))])

enum { page = 4096, pages = 24, first_free_descriptor = 4, data_file = 3, most_depth = 2 };
static char* const playground = (char*)0x200000000000;
static uint64_t state;
static int depth;
static const char* program;

static unsigned below(unsigned limit) {
  state = (state * 6364136223846793005U) + 1442695040888963407U;
  return (state >> 33) % limit;
}

static void say(const char* format, ...) {
  char line[200];
  va_list values;
  va_start(values, format);
  const int length = vsnprintf(line, sizeof line, format, values);
  va_end(values);
  if (write(1, line, length) != length) _exit(99);
}

static long outcome(long result) { return result == -1 ? -errno : result; }
static long place_of(void* address) { return address == MAP_FAILED ? -errno : ((char*)address - playground) / page; }

static void take_steps(int count);

// ---- Memory ----

static sigjmp_buf after_fault;

static void on_fault(int signal, siginfo_t* info, void* context) {
  (void)context;
  say("fault %d code %d in page %ld\n", signal, info->si_code, place_of(info->si_addr));
  siglongjmp(after_fault, 1);
}

static char* some_page(void) { return playground + ((size_t)below(pages) * page); }
static char* some_address(void) { return some_page() + (below(16) == 0); }
static size_t some_size(void) { return ((size_t)below(6) * page) + (below(8) == 0); }
static int some_protection(void) {
  return (int)ONE_OF(PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE, PROT_READ | PROT_EXEC,
                     PROT_READ | PROT_WRITE | PROT_EXEC, PROT_READ | PROT_WRITE | PROT_EXEC);
}

static void map(void) {
  char* const wanted = some_address();
  const size_t size = some_size();
  const int protection = some_protection();
  const int kind = (int)ONE_OF(MAP_PRIVATE | MAP_ANONYMOUS, MAP_SHARED | MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED);
  const int placing = (int)ONE_OF(MAP_FIXED, MAP_FIXED, MAP_FIXED_NOREPLACE, 0);
  char* const got = mmap(wanted, size, protection, kind | placing, data_file, (off_t)below(3) * page);
  const int is_elsewhere = got != MAP_FAILED && (size_t)(wanted - got) >= page;
  say("mmap %ld %zu %d %x: %ld\n", place_of(wanted), size, protection, kind | placing,
      is_elsewhere ? 999 : place_of(got));
  if (is_elsewhere) munmap(got, size);
}

static void remap(void) {
  char* const from = some_address();
  char* const to = some_page();
  const size_t old_size = some_size();
  const size_t size = some_size();
  const int flags = (int)ONE_OF(0, 0, MREMAP_FIXED, MREMAP_MAYMOVE | MREMAP_FIXED, MREMAP_MAYMOVE | MREMAP_FIXED,
                                MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP);
  const long result = place_of(mremap(from, old_size, size, flags, to));
  say("mremap %ld %zu %zu %d %ld: %ld\n", place_of(from), old_size, size, flags, place_of(to), result);
}

static void change_range(void) {
  char* const address = some_address();
  const size_t size = some_size();
  const long call = ONE_OF(SYS_munmap, SYS_mprotect, SYS_mprotect, SYS_madvise, SYS_msync);
  const long detail = call == SYS_mprotect  ? some_protection()
                      : call == SYS_madvise ? ONE_OF(MADV_DONTNEED, MADV_NORMAL, MADV_WILLNEED)
                                            : MS_ASYNC;
  say("call %ld %ld %zu %ld: %ld\n", call, place_of(address), size, detail,
      outcome(syscall(call, address, size, detail)));
}

/// Writes `mov eax, N; ret` to a page, calls a page that has that, or calls one that is not mapped.
static void touch(void) {
  volatile unsigned char* const code = (unsigned char*)some_page();
  const unsigned number = below(256);
  const unsigned action = below(3);
  if (sigsetjmp(after_fault, 1) != 0) return;
  if (action == 0) {
    code[5] = 0xc3;
    code[1] = number;
    code[0] = 0xb8;
  } else if (action == 1 ? code[0] == 0xb8 : msync((void*)code, 1, MS_ASYNC) != 0) {
    say("page %ld returns %d\n", place_of((void*)code), ((int (*)(void))code)());
  }
}

// ---- Descriptors ----

/// The engine keeps two of its own near 1024.
static int some_descriptor(void) { return (int)(below(4) == 0 ? 1019 + below(10) : first_free_descriptor + below(12)); }

static void open_something(void) {
  int ends[2] = {-1, -1};
  const int flags = (int)ONE_OF(0, O_CLOEXEC) | O_NONBLOCK;
  const unsigned kind = below(5);
  const long result = kind == 0   ? pipe2(ends, flags)
                      : kind == 1 ? socketpair(AF_UNIX, SOCK_STREAM | flags, 0, ends)
                                  : open(kind == 2   ? "/dev/urandom"
                                         : kind == 3 ? "/dev/zero"
                                                     : "/proc/self/exe",
                                         flags | (int)ONE_OF(O_RDONLY, O_RDONLY, O_RDWR, O_PATH, O_NOFOLLOW));
  say("open %u: %ld %d %d\n", kind, outcome(result), ends[0], ends[1]);
  syscall(SYS_close_range, 100, 1000, 0);
}

static void change_descriptor(void) {
  const int first = some_descriptor();
  const int second = some_descriptor();
  const unsigned action = below(7);
  const long result = action <= 1   ? close(first)
                      : action == 2 ? dup2(first, second)
                      : action == 3 ? dup3(first, second, O_CLOEXEC)
                      : action == 4 ? fcntl(first, (int)ONE_OF(F_DUPFD, F_DUPFD_CLOEXEC), second % 1000)
                      : action == 5 ? fcntl(first, F_SETFD, second % 2)
                                    : syscall(SYS_close_range, first, second, ONE_OF(0, 0, CLOSE_RANGE_CLOEXEC));
  say("descriptors %u %d %d: %ld\n", action, first, second, outcome(result));
}

static void use_descriptor(void) {
  const int descriptor = some_descriptor();
  struct stat status = {0};
  struct pollfd watched = {descriptor, (short)ONE_OF(0, POLLIN, POLLOUT)};
  uint64_t word = below(1000);
  const long described = outcome(fstat(descriptor, &status));
  const long ready = outcome(poll(&watched, 1, 0));
  const long moved = outcome(below(2) ? write(descriptor, &word, sizeof word) : read(descriptor, &word, sizeof word));
  const int is_random = S_ISCHR(status.st_mode) && status.st_rdev == 0x109;
  say("descriptor %d: %ld %o, ready %ld %x, moved %ld %lx, flags %ld\n", descriptor, described, status.st_mode & S_IFMT,
      ready, watched.revents, moved, is_random ? word != 0 : word, outcome(fcntl(descriptor, F_GETFD)));
}

static long select_one(int descriptor) {
  // The kernel passes over the numbers beyond its table, so that is made to reach the end of the set.
  close(fcntl(STDOUT_FILENO, F_DUPFD, 1000));
  fd_set set;
  FD_ZERO(&set);
  FD_SET(descriptor, &set);
  const unsigned which = below(2);
  return outcome(select(FD_SETSIZE, which == 0 ? &set : NULL, which == 1 ? &set : NULL, NULL, &(struct timeval){0}));
}

static long send_to_nobody(int descriptor) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  struct {
    struct cmsghdr heading;
    int descriptor;
  } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}, descriptor};
  const long result =
      outcome(sendmsg(ends[0], &(struct msghdr){.msg_control = &control, .msg_controllen = sizeof control}, 0));
  close(ends[0]);
  close(ends[1]);
  return result;
}

/// In a set, a message or a path. It changes nothing, not even the steps that the seed goes on to.
static void mention_descriptor(void) {
  const uint64_t state_before = state;
  const int descriptor = some_descriptor();
  char path[40];
  snprintf(path, sizeof path, below(2) ? "/dev/fd/%d" : "/proc/self/fdinfo/%d", descriptor);
  const unsigned way = below(3);
  const long result = way == 0 && descriptor < FD_SETSIZE ? select_one(descriptor)
                      : way == 1                          ? send_to_nobody(descriptor)
                                                          : outcome(access(path, F_OK));
  say("mentions %d in way %u: %ld\n", descriptor, way, result);
  state = state_before;
}

static void list_descriptors(void) {
  DIR* const folder = opendir("/proc/self/fd");
  long sum = 0;
  for (const struct dirent* entry = NULL; (entry = readdir(folder)) != NULL;) sum += atoi(entry->d_name);
  closedir(folder);
  say("descriptors add up to %ld\n", sum);
}

// ---- Signals ----

/// The engine uses SIGFPE for itself too.
static int some_signal(void) { return (int)ONE_OF(SIGUSR1, SIGUSR2, SIGFPE, SIGTRAP, SIGURG, SIGRTMIN, SIGRTMIN + 1); }

static sigset_t some_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  for (unsigned left = below(4); left > 0; --left) sigaddset(&set, some_signal());
  return set;
}

static void on_signal(int signal, siginfo_t* info, void* context) {
  (void)context;
  sigset_t mask;
  stack_t stack;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  sigaltstack(NULL, &stack);
  say("handles %d code %d from itself %d value %d, mask %lx, stack %d\n", signal, info->si_code,
      info->si_pid == getpid(), info->si_value.sival_int, mask.__val[0], stack.ss_flags);
}

static void change_action(void) {
  struct sigaction action = {.sa_sigaction = on_signal, .sa_mask = some_signals()};
  struct sigaction old;
  action.sa_flags = SA_SIGINFO | (int)ONE_OF(0, SA_NODEFER, SA_ONSTACK, SA_RESTART);
  if (below(4) == 0) action.sa_handler = SIG_IGN;
  const int signal = some_signal();
  sigaction(signal, &action, &old);
  say("action %d ignores %d; it had %x %lx %d\n", signal, action.sa_handler == SIG_IGN, old.sa_flags,
      old.sa_mask.__val[0], old.sa_handler == SIG_IGN);
}

static void change_mask(void) {
  const sigset_t set = some_signals();
  sigset_t old;
  sigset_t pending;
  const int how = (int)ONE_OF(SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK);
  sigprocmask(how, &set, &old);
  sigpending(&pending);
  say("mask %d %lx was %lx, pending %lx\n", how, set.__val[0], old.__val[0], pending.__val[0]);
}

static void send_signal(void) {
  const int signal = some_signal();
  const unsigned way = below(3);
  say("sends %d in way %u\n", signal, way);
  if (way == 0) raise(signal);
  if (way == 1) kill(getpid(), signal);
  if (way == 2) sigqueue(getpid(), signal, (union sigval){.sival_int = (int)below(100)});
}

static void wait_for_signal(void) {
  const sigset_t set = some_signals();
  const struct timespec no_time = {0};
  const unsigned way = below(2);
  const long result = outcome(way == 0 ? sigtimedwait(&set, NULL, &no_time) : ppoll(NULL, 0, &no_time, &set));
  say("waits in way %u with %lx: %ld\n", way, set.__val[0], result);
}

static void change_signal_stack(void) {
  static char room[1 << 16];
  const stack_t stack = {room, (int)ONE_OF(0, 0, SS_DISABLE, 77), ONE_OF(sizeof room, sizeof room, 100)};
  stack_t old = {0};
  const long result = outcome(sigaltstack(&stack, &old));
  say("signal stack %d %zu: %ld, was %d\n", stack.ss_flags, stack.ss_size, result, old.ss_flags);
}

// ---- Processes ----

static void change_limit(void) {
  const int resource = (int)ONE_OF(RLIMIT_AS, RLIMIT_DATA, RLIMIT_FSIZE);
  const struct rlimit wanted = {(64 + below(40)) << 20, (90 + below(14)) << 20};
  struct rlimit old = {0};
  const long result = outcome(prlimit((pid_t)ONE_OF(0, getpid()), resource, &wanted, &old));
  void* const much = mmap(NULL, 128 << 20, some_protection(), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  say("limit %d: %ld, was %ld %ld; more than that maps: %d\n", resource, result, old.rlim_cur, old.rlim_max,
      much != MAP_FAILED);
  if (much != MAP_FAILED) munmap(much, 128 << 20);
}

static void run_child(void) {
  if (depth == most_depth) return;
  char seed[16];
  snprintf(seed, sizeof seed, "%u", below(1000000));
  const unsigned kind = below(4);
  const pid_t child = kind == 0 ? vfork() : fork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    if (kind != 0) {
      ++depth;
      if (below(2)) setpgid(0, 0);
      say("child leads its group: %d\n", getpgrp() == getpid());
      take_steps(15);
    }
    if (kind <= 1) execl(program, program, seed, "15", "again", NULL);
    if (kind == 2) raise(SIGTERM);
    _exit(7);
  }
  siginfo_t info = {0};
  const long result = outcome(waitid(P_PID, child, &info, WEXITED));
  say("child %u: %ld %d %d %d\n", kind, result, info.si_pid == child, info.si_code, info.si_status);
}

static void take_steps(int count) {
  static void (*const steps[])(void) = {
      map,           map,         map,         remap,           change_range,      change_range,      touch,
      touch,         touch,       touch,       open_something,  change_descriptor, change_descriptor, use_descriptor,
      change_action, change_mask, send_signal, wait_for_signal, send_signal,       use_descriptor};
  static void (*const rare_steps[])(void) = {list_descriptors, change_signal_stack, change_limit, run_child};
  while (count-- > 0) {
    (below(10) == 0 ? rare_steps[below(COUNT(rare_steps))] : steps[below(COUNT(steps))])();
    if (count % 8 == 0) mention_descriptor();
  }
}

int main(int count, char** words) {
  program = words[0];
  state = strtoul(words[1], NULL, 10);
  if (count > 3) {
    depth = most_depth;
  } else {
    syscall(SYS_close_range, data_file, ~0U, 0);
    if (memfd_create("data", 0) != data_file || ftruncate(data_file, 5L * page) != 0) return 98;
  }
  signal(SIGPIPE, SIG_IGN);
  const struct sigaction for_faults = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  const struct sigaction for_others = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &for_faults, NULL);
  sigaction(SIGBUS, &for_faults, NULL);
  for (int left = 200; left > 0; --left) sigaction(some_signal(), &for_others, NULL);
  take_steps(atoi(words[2]));
  say("done\n");
  return 0;
}
