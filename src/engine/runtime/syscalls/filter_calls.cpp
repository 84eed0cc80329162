#include "engine/runtime/syscalls/filter_calls.h"

#include <linux/audit.h>
#include <sys/prctl.h>

#include <algorithm>
#include <ranges>

#include "engine/runtime/lifecycle/exit.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/signals/delivery.h"
#include "engine/runtime/syscalls/filter_machine.h"

namespace whittle::engine {
namespace {

constexpr size_t filter_argument = 2;

// ---- Installing ----

long enter_strict_mode(Thread& thread) {
  if (kernel(SYS_prctl, PR_GET_SECCOMP) != SECCOMP_MODE_DISABLED) return -EINVAL;
  thread.filters.is_strict = true;
  thread.filters.has_any = true;
  return 0;
}

long install_filter(Call& call, uint32_t flags) {
  const std::optional<sock_fprog> given = read_program<sock_fprog>(call.address(filter_argument));
  if (!given) call[filter_argument] = 0;
  if (!given || given->filter == nullptr || given->len == 0 || given->len > BPF_MAXINSNS) return call.run();
  CallFilters::Filter filter{.code = std::vector<sock_filter>(given->len),
                             .came_by_prctl = call.number == SYS_prctl,
                             .has_listener = (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER) != 0};
  const size_t bytes = std::span(filter.code).size_bytes();
  if (read_program_bytes(address_of(given->filter), filter.code.data(), bytes) != bytes) return -EFAULT;

  std::vector<sock_filter> disarmed = filter.code;
  disarm_filter(disarmed);
  const sock_fprog for_kernel{given->len, disarmed.data()};
  const LockedSpace space;
  const long result = kernel(call.number, call[0], call[1], &for_kernel);
  if (failed(result)) return result;
  // It names a thread that could not take the filter.
  if (result > 0 && !filter.has_listener) return settings().hermetic ? virtual_id(static_cast<int>(result)) : result;

  CallFilters& own = call.thread.filters;
  own.oldest_first.push_back(std::move(filter));
  own.has_any = true;
  if ((flags & SECCOMP_FILTER_FLAG_TSYNC) != 0) {
    for (Thread* each : space->tasks.threads_of(call.process())) each->filters.copy_from(own);
  }
  return result;
}

// ---- Judging ----

struct Verdict {
  uint32_t word = SECCOMP_RET_ALLOW;
  bool has_listener = false;

  /// As a signed number, the sternest is the lowest.
  [[nodiscard]] int32_t rank() const { return static_cast<int32_t>(action()); }
  [[nodiscard]] uint32_t action() const { return word & SECCOMP_RET_ACTION_FULL; }
  [[nodiscard]] int data() const { return static_cast<int>(word & SECCOMP_RET_DATA); }
};

Verdict judge(const Call& call) {
  seccomp_data data{static_cast<int>(call.number), AUDIT_ARCH_X86_64, value(call.thread.position.pc)};
  std::ranges::copy(call.given, data.args);
  Verdict sternest;
  const LockedSpace space;
  for (const CallFilters::Filter& filter : call.thread.filters.oldest_first | std::views::reverse) {
    const Verdict verdict{run_filter(filter.code, data), filter.has_listener};
    if (verdict.rank() < sternest.rank()) sternest = verdict;
  }
  return sternest;
}

/// The kernel's vDSO makes a system call only for a clock that it cannot read by itself.
bool is_answered_by_vdso(const Call& call) {
  if (!layout::is_in_vdso(call.thread.position.pc)) return false;
  if (call.number != SYS_clock_gettime && call.number != SYS_clock_getres) return true;
  constexpr std::array readable = {CLOCK_REALTIME,      CLOCK_REALTIME_COARSE, CLOCK_MONOTONIC, CLOCK_MONOTONIC_COARSE,
                                   CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME,        CLOCK_TAI};
  return std::ranges::count(readable, call.integer(0)) != 0;
}

bool has_tracer() {
  const long status = kernel(SYS_open, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
  const std::string lines = read_to_end(status);
  kernel(SYS_close, status);
  return !lines.empty() && lines.find("\nTracerPid:\t0\n") == std::string::npos;
}

[[noreturn]] void kill_thread(Thread& thread, int signal) {
  if (LockedSpace()->tasks.is_alone_in_process(thread)) die_of_signal(thread, signal);
  exit_thread(thread, signal);
}

}  // namespace

long filter_calls(Call& call) {
  const auto flags = static_cast<uint32_t>(call[1]);
  if (call.integer(0) == SECCOMP_SET_MODE_FILTER) return install_filter(call, flags);
  const bool is_strict = call.integer(0) == SECCOMP_SET_MODE_STRICT && flags == 0 && call[filter_argument] == 0;
  return is_strict ? enter_strict_mode(call.thread) : call.run();
}

long filter_calls_by_prctl(Call& call) {
  if (call[1] == SECCOMP_MODE_FILTER) return install_filter(call, 0);
  return call[1] == SECCOMP_MODE_STRICT ? enter_strict_mode(call.thread) : call.run();
}

std::optional<long> apply_filters(Call& call) {
  Thread& thread = call.thread;
  if (!thread.filters.has_any || is_answered_by_vdso(call)) return std::nullopt;
  if (thread.filters.is_strict) {
    constexpr std::array<long, 4> allowed = {SYS_read, SYS_write, SYS_exit, SYS_rt_sigreturn};
    if (std::ranges::count(allowed, call.number) == 0) kill_thread(thread, SIGKILL);
    return std::nullopt;
  }

  constexpr int highest_error = 4095;
  const Verdict verdict = judge(call);
  switch (verdict.action()) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
      return std::nullopt;
    case SECCOMP_RET_ERRNO:
      return -std::min(verdict.data(), highest_error);
    case SECCOMP_RET_TRAP:
      raise_filtered_call(thread, call.number, verdict.data());
      return call.number;
    case SECCOMP_RET_TRACE:
    case SECCOMP_RET_USER_NOTIF:
      if (verdict.action() == SECCOMP_RET_TRACE ? !has_tracer() : !verdict.has_listener) return -ENOSYS;
      refuse(
          text(call.process().identity.name, "'s seccomp filter hands `", call.description.name,
               "` to another process, which would see the engine's call and not the program's; turn its sandbox off"));
    case SECCOMP_RET_KILL_THREAD:
      kill_thread(thread, SIGSYS);
    default:
      die_of_signal(thread, SIGSYS);
  }
}

}  // namespace whittle::engine
