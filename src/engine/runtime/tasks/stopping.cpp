#include "engine/runtime/tasks/stopping.h"

#include <linux/kcmp.h>

#include <algorithm>
#include <utility>

#include "engine/runtime/system/nanoseconds.h"
#include "engine/runtime/system/routines.h"

namespace whittle::engine {
namespace {

constexpr uint32_t must_wait = Attention::must_stop | Attention::must_pause;
constexpr timespec between_looks{0, 100'000};
constexpr int64_t patience_nanoseconds = 5 * nanoseconds_per_second;
/// A child of `vfork` is soon in a system call, even if nothing tells it to hurry.
constexpr int64_t patience_without_poke_nanoseconds = nanoseconds_per_second / 4;

/// How long a thread has waited. A long gap between two looks counts little, as the whole run may have been suspended.
class WaitingTime {
 public:
  int64_t nanoseconds() {
    const int64_t before = std::exchange(last_look_, real_time(CLOCK_MONOTONIC));
    if (before != 0) total_ += std::min(last_look_ - before, nanoseconds_per_second);
    return total_;
  }

 private:
  int64_t last_look_ = 0;
  int64_t total_ = 0;
};

/// Another process knows its IDs as its own PID namespace has them, and may have been killed since. So here they may
/// name a stranger, unless the kernel says that the task has this memory.
bool can_poke(const Thread& other) {
  const Thread& self = this_thread();
  return &other.process() == &self.process() || kernel(SYS_kcmp, self.identity.tid, other.identity.tid, KCMP_VM) == 0;
}

void interrupt(Thread& other, Attention::Reason reason) {
  other.attention.reasons |= reason;
  // One that has no ID yet has not started, and will look before it does.
  if (other.attention.activity != Attention::running || other.identity.tid == 0 || !can_poke(other)) return;
  siginfo_t poke{.si_signo = poke_signal, .si_code = poke_code};
  kernel(SYS_rt_tgsigqueueinfo, other.process().identity.pid, other.identity.tid, poke_signal, &poke);
}

bool is_still(Thread& other, Attention::Reason reason) {
  // A thread that learns of the reason only now may already be on its way back to the program.
  const bool knew = (other.attention.reasons.fetch_or(reason) & reason) != 0;
  return other.attention.gone != 0 || (knew && other.attention.activity != Attention::running);
}

void release(Thread& other, Attention::Reason reason) {
  if (other.attention.clear(reason)) wake_all(other.attention.reasons);
}

/// False where another thread is stopping the process already.
bool try_to_stop_others(Thread& thread) {
  const LockedSpace space;
  if (thread.attention.has(Attention::must_stop)) return false;
  interrupt_others(space, thread, Attention::must_stop);
  return true;
}

bool all_others_are_still(Thread& thread) {
  const LockedSpace space;
  return std::ranges::all_of(space->tasks.threads_of(thread.process()),
                             [&](Thread* other) { return other == &thread || is_still(*other, Attention::must_stop); });
}

}  // namespace

void interrupt_others(const LockedSpace& space, const Thread& thread, Attention::Reason reason) {
  for (Thread* other : space->tasks.threads()) {
    if (other != &thread && &other->process() == &thread.process()) interrupt(*other, reason);
  }
}

// ---- Pausing ----

Pause pause_others(Thread& thread) {
  {
    const LockedSpace space;
    if ((thread.attention.reasons & must_wait) != 0) return Pause::overtaken;
    for (Thread* other : space->tasks.threads()) {
      if (other != &thread) interrupt(*other, Attention::must_pause);
    }
    thread.attention.is_pausing_others = true;
  }
  for (WaitingTime waited;;) {
    const int64_t time = waited.nanoseconds();
    {
      const LockedSpace space;
      if (!thread.attention.is_pausing_others) return Pause::overtaken;
      const auto is_paused = [&](Thread* other) { return other == &thread || is_still(*other, Attention::must_pause); };
      const auto is_hopeless = [&](Thread* other) {
        if (time < patience_without_poke_nanoseconds || is_paused(other)) return false;
        return time > patience_nanoseconds || (other->identity.tid != 0 && !can_poke(*other));
      };
      const bool is_overtaken = thread.attention.has(Attention::must_stop);
      if (is_overtaken || std::ranges::any_of(space->tasks.threads(), is_hopeless)) {
        end_pause(space);
        return is_overtaken ? Pause::overtaken : Pause::failed;
      }
      if (std::ranges::all_of(space->tasks.threads(), is_paused)) return Pause::done;
    }
    kernel(SYS_nanosleep, &between_looks, nullptr);
  }
}

void end_pause(const LockedSpace& space) {
  for (Thread* other : space->tasks.threads()) {
    other->attention.is_pausing_others = false;
    release(*other, Attention::must_pause);
  }
}

// ---- Stopping ----

void stop_others(Thread& thread) {
  do {
    wait_while_stopped(thread);
  } while (!try_to_stop_others(thread));

  for (WaitingTime waited; !all_others_are_still(thread);) {
    if (waited.nanoseconds() > patience_nanoseconds) {
      ++header().threads_lost;
      return;
    }
    kernel(SYS_nanosleep, &between_looks, nullptr);
  }
}

void release_others(Thread& thread) {
  const LockedSpace space;
  for (Thread* other : space->tasks.threads_of(thread.process())) release(*other, Attention::must_stop);
}

// ---- Waiting ----

void wait_while_stopped(Thread& thread) {
  Attention& attention = thread.attention;
  WaitingTime waited;
  for (uint32_t reasons = attention.reasons; (reasons & must_wait) != 0; reasons = attention.reasons) {
    attention.activity = Attention::stopped;
    if ((reasons & Attention::must_pause) != 0 && waited.nanoseconds() > 2 * patience_nanoseconds) {
      end_pause(LockedSpace());
      waited = {};
    }
    wait_on(attention.reasons, reasons);
    attention.activity = Attention::running;
  }
}

long make_interruptible_call(Thread& thread, long number, const CallArguments& arguments) {
  std::atomic<bool>& disturbed = thread.signals.arrived.disturbed;
  disturbed.store(false, std::memory_order_relaxed);
  const long result = while_away(thread, [&] { return whittle_guarded_call(number, arguments.data()); });
  const bool only_by_runtime = disturbed && !thread.attention.has(Attention::signal_arrived);
  return result == -EINTR && only_by_runtime ? CALL_NOT_STARTED : result;
}

}  // namespace whittle::engine
