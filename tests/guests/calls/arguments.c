// Arguments that the kernel or the processor checks, in calls and instructions that the runtime answers.
#define _GNU_SOURCE
#include <cpuid.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/timerfd.h>

#include "cases.h"

static void flags_for_random_bytes(void) {
  char byte = 0;
  CHECK(getrandom(&byte, 1, GRND_RANDOM | GRND_NONBLOCK) == 1);
  FAILS(getrandom(&byte, 1, 0x100), EINVAL);
  FAILS(getrandom(&byte, 1, GRND_RANDOM | GRND_INSECURE), EINVAL);
}

static void sets_of_processors(void) {
  cpu_set_t set;
  FAILS(sched_getaffinity(0, sizeof set - 1, &set), EINVAL);
  CHECK(sched_getaffinity(0, sizeof set, &set) == 0);
  FAILS(sched_setaffinity(0, 0, &set), EINVAL);
  FAILS(syscall(SYS_sched_setaffinity, 0, sizeof set, 1), EFAULT);
}

static void flags_of_signal_actions(void) {
  const int unsupported = 0x400;
  struct sigaction action = {.sa_handler = SIG_IGN, .sa_flags = SA_RESTART | unsupported};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &action) == 0);
  CHECK((action.sa_flags & (SA_RESTART | unsupported)) == SA_RESTART);
}

static void deadlines_of_timers(void) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  FAILS(timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = {1, 2000000000}}, NULL), EINVAL);
  FAILS(timerfd_settime(timer, TFD_TIMER_ABSTIME | 0x100, &(struct itimerspec){.it_value = {1, 0}}, NULL), EINVAL);
}

static void a_deadline_in_processor_time(void) {
  timer_t timer = NULL;
  CHECK(timer_create(CLOCK_PROCESS_CPUTIME_ID, NULL, &timer) == 0);
  CHECK(timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = {1000, 0}}, NULL) == 0);
  spin(100000000);  // The timer's signal would end the process.
}

static void flags_for_locking_memory(void) { FAILS(mlockall(MCL_FUTURE | 0x100), EINVAL); }

static void the_auxiliary_vector(void) {
  unsigned long words[128] = {0};
  const int get_vector = 0x41555856;
  if (prctl(get_vector, words, sizeof words, 0, 0) < 0)
    CHECK(read(open("/proc/self/auxv", O_RDONLY), words, sizeof words) > 0);
  const unsigned long* entry = words;
  while (*entry != AT_ENTRY && *entry != AT_NULL) entry += 2;
  CHECK(entry[1] == getauxval(AT_ENTRY));
}

extern const char reads_register[];
static sigjmp_buf after_fault;

static void on_fault(int signal, siginfo_t* info, void* context) {
  CHECK(signal == SIGSEGV && info->si_code == SI_KERNEL);
  CHECK(((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP] == (greg_t)reads_register);
  siglongjmp(after_fault, 1);
}

static void a_control_register_that_is_not_there(void) {
  unsigned words[4];
  __cpuid(1, words[0], words[1], words[2], words[3]);
  NEED((words[2] & bit_OSXSAVE) != 0);
  on_signal(SIGSEGV, on_fault, 0);
  if (sigsetjmp(after_fault, 1) != 0) return;
  __asm__ volatile("reads_register: xgetbv" : : "c"(2) : "rax", "rdx");
  CHECK(!"xgetbv has answered");
}

MAIN(CASE(flags_for_random_bytes), CASE(sets_of_processors), CASE(flags_of_signal_actions), CASE(deadlines_of_timers),
     CASE(a_deadline_in_processor_time), CASE(flags_for_locking_memory), CASE(the_auxiliary_vector),
     CASE(a_control_register_that_is_not_there))
