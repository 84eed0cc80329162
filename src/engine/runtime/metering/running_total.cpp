#include "engine/runtime/metering/running_total.h"

#include "engine/runtime/metering/clearing.h"
#include "engine/runtime/tasks/stopping.h"

namespace whittle::engine {
namespace {

/// In the unit of RecountDebt. A pause interrupts every thread that is running, and waits for each.
constexpr int64_t price_of_pause = 500'000;

void start_running_total(Thread& thread) {
  LockedSpace()->cache.ask_for_running_total();
  clear_cache(thread);
  thread.meter.recount_debt().postpone();
}

}  // namespace

void start_running_total_if_due(Thread& thread) {
  if (thread.meter.has_running_total()) return;
  if (thread.meter.recount_debt().is_due(thread.meter.counter_count())) start_running_total(thread);
}

void visit_work_of_others(Thread& thread, ThreadChoice is_wanted, int id, WorkVisitor visit) {
  const auto is_other = [&](const Thread* each) { return each != &thread && is_wanted(*each, id); };
  const auto visit_all = [&](const LockedSpace& space) {
    for (Thread* each : space->tasks.threads()) {
      if (is_other(each)) visit(*each, each->meter.instructions_executed());
    }
  };
  for (;; wait_while_stopped(thread)) {
    {
      const LockedSpace space;
      if (thread.meter.has_running_total()) return visit_all(space);
      if (thread.clock.has_failed_to_pause || std::ranges::none_of(space->tasks.threads(), is_other)) return;
    }
    // Only a thread that is still can be recounted.
    const Pause pause = pause_others(thread);
    if (pause == Pause::failed) thread.clock.has_failed_to_pause = true;
    if (pause != Pause::done) continue;
    thread.meter.recount_debt().add(price_of_pause);
    const LockedSpace space;
    visit_all(space);
    return end_pause(space);
  }
}

}  // namespace whittle::engine
