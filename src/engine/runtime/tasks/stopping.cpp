#include "engine/runtime/tasks/stopping.h"

#include <algorithm>

#include "engine/runtime/system/routines.h"

namespace whittle::engine {
namespace {

/// False where another thread is stopping the process already.
bool try_to_stop_others(Thread& thread) {
  const LockedSpace space;
  if (thread.attention.has(Attention::must_stop)) return false;
  interrupt_others(space, thread, Attention::must_stop);
  return true;
}

bool all_others_are_still(Thread& thread) {
  const LockedSpace space;
  return std::ranges::all_of(space->tasks.threads_of(thread.process()), [&](Thread* other) {
    if (other == &thread) return true;
    // A thread that learns of the stop only now may already be on its way back to the program.
    const bool knew = (other->attention.reasons.fetch_or(Attention::must_stop) & Attention::must_stop) != 0;
    return knew && other->attention.activity != Attention::running;
  });
}

}  // namespace

void interrupt_others(const LockedSpace& space, const Thread& thread, Attention::Reason reason) {
  for (Thread* other : space->tasks.threads()) {
    if (other == &thread || &other->process() != &thread.process()) continue;
    other->attention.reasons |= reason;
    // One that has no ID yet has not started, and will look before it does.
    if (other->attention.activity != Attention::running || other->identity.tid == 0) continue;
    siginfo_t poke{.si_signo = poke_signal, .si_code = poke_code};
    kernel(SYS_rt_tgsigqueueinfo, thread.process().identity.pid, other->identity.tid, poke_signal, &poke);
  }
}

void stop_others(Thread& thread) {
  do {
    wait_while_stopped(thread);
  } while (!try_to_stop_others(thread));

  constexpr timespec pause{0, 100'000};
  for (int patience = 50'000; !all_others_are_still(thread); --patience) {
    if (patience == 0) {
      ++header().threads_lost;
      return;
    }
    kernel(SYS_nanosleep, &pause, nullptr);
  }
}

void release_others(Thread& thread) {
  const LockedSpace space;
  for (Thread* other : space->tasks.threads_of(thread.process())) {
    other->attention.clear(Attention::must_stop);
    wake_all(other->attention.reasons);
  }
}

void wait_while_stopped(Thread& thread) {
  Attention& attention = thread.attention;
  for (uint32_t reasons = attention.reasons; (reasons & Attention::must_stop) != 0; reasons = attention.reasons) {
    attention.activity = Attention::stopped;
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
