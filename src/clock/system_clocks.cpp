#include "clock/system_clocks.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <ctime>
#include <iterator>
#include <sstream>

#include "base/files.h"

namespace whittle::clock {
namespace {

int64_t nanoseconds_of(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

struct PosixReader {
  clockid_t id;
  int64_t operator()() const {
    timespec time;
    clock_gettime(id, &time);
    return nanoseconds_of(time);
  }
};

struct PosixClock {
  const char* name;
  clockid_t id;
  ClockKind kind;
};

constexpr std::array posix_clocks = {
    PosixClock{"monotonic", CLOCK_MONOTONIC, ClockKind::steady},
    PosixClock{"monotonic_raw", CLOCK_MONOTONIC_RAW, ClockKind::steady},
    PosixClock{"monotonic_coarse", CLOCK_MONOTONIC_COARSE, ClockKind::steady},
    PosixClock{"boottime", CLOCK_BOOTTIME, ClockKind::steady},
    PosixClock{"boottime_alarm", CLOCK_BOOTTIME_ALARM, ClockKind::steady},
    PosixClock{"realtime", CLOCK_REALTIME, ClockKind::calendar},
    PosixClock{"realtime_coarse", CLOCK_REALTIME_COARSE, ClockKind::calendar},
    PosixClock{"realtime_alarm", CLOCK_REALTIME_ALARM, ClockKind::calendar},
    PosixClock{"tai", CLOCK_TAI, ClockKind::calendar},
    PosixClock{"process_cputime", CLOCK_PROCESS_CPUTIME_ID, ClockKind::cpu_time},
    PosixClock{"thread_cputime", CLOCK_THREAD_CPUTIME_ID, ClockKind::cpu_time},
};

/// Nothing if this kernel lacks it; the alarm clocks need a real-time clock chip.
std::optional<Clock> open_posix_clock(const PosixClock& posix) {
  timespec time = {};
  if (clock_gettime(posix.id, &time) != 0) return std::nullopt;
  Clock clock{.name = posix.name, .kind = posix.kind, .test_across_cores = posix.id == CLOCK_MONOTONIC};
  if (clock_getres(posix.id, &time) == 0) clock.claimed_step_ns = static_cast<double>(nanoseconds_of(time));
  return with_reader(clock, PosixReader{posix.id});
}

Clock time_of_day_clock() {
  const Clock clock{.name = "gettimeofday", .kind = ClockKind::calendar, .ns_per_unit = 1000, .claimed_step_ns = 1000};
  return with_reader(clock, [] {
    timeval time;
    gettimeofday(&time, nullptr);
    return time.tv_sec * 1'000'000 + time.tv_usec;
  });
}

std::vector<std::string> clock_source_words(const char* file) {
  std::istringstream text(try_read_file(Path("/sys/devices/system/clocksource/clocksource0") / file).value_or(""));
  return {std::istream_iterator<std::string>(text), std::istream_iterator<std::string>()};
}

enum ProbeStatus { stayed_in_user_mode = 0, entered_kernel = 1, cannot_tell = 2 };

/// Has the kernel send this process a signal in place of telling it the time, and then reads the clock.
[[noreturn]] void probe_for_system_call(const Clock& clock) {
  std::array<sock_filter, 5> filter = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_gettimeofday, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
  }};
  const sock_fprog program = {filter.size(), filter.data()};
  std::signal(SIGSYS, [](int) { _exit(entered_kernel); });
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    _exit(cannot_tell);
  }
  clock.read();
  _exit(stayed_in_user_mode);
}

}  // namespace

int64_t kernel_time_ns() {
  timespec time = {};
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC_RAW, &time);
  return nanoseconds_of(time);
}

Clock monotonic_clock() { return open_posix_clock(posix_clocks.front()).value(); }

Clock monotonic_clock_in_microseconds() { return with_reader<1000>(monotonic_clock(), PosixReader{CLOCK_MONOTONIC}); }

std::vector<Clock> system_clocks() {
  std::vector<Clock> clocks;
  for (const PosixClock& posix : posix_clocks) {
    if (std::optional<Clock> clock = open_posix_clock(posix)) clocks.push_back(std::move(*clock));
  }
  clocks.push_back(time_of_day_clock());
  return clocks;
}

ClockSources kernel_clock_sources() {
  const std::vector<std::string> current = clock_source_words("current_clocksource");
  return {current.empty() ? "" : current.front(), clock_source_words("available_clocksource")};
}

std::optional<bool> needs_system_call(const Clock& clock) {
  if (clock.kind == ClockKind::counter) return false;
  const pid_t child = fork();
  if (child == 0) probe_for_system_call(clock);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) == cannot_tell) {
    return std::nullopt;
  }
  return WEXITSTATUS(status) == entered_kernel;
}

}  // namespace whittle::clock
