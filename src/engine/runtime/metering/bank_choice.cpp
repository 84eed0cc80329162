#include "engine/runtime/metering/bank_choice.h"

#include "engine/runtime/metering/valgrind_rules.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

using protocol::no_number;

uint32_t phase_to_count_in(const Thread& thread) {
  const ProcessCounting& process = thread.process().counting;
  if (settings().regions_toggle) {
    return process.started && thread.regions.collecting != is_toggled(thread) ? process.phase : no_number;
  }
  if (!process.selected || !process.started || !thread.regions.collecting) return no_number;
  if (settings().harness == protocol::Harness::go && thread.goroutine.does_housekeeping()) return no_number;
  const bool is_in_choice = thread.regions.innermost().choice != no_number || !settings().selects_regions();
  return is_in_choice ? process.phase : process.phase | protocol::outside_choice;
}

uint32_t region_to_count_in(Thread& thread, uint32_t phase) {
  if (phase >= protocol::outside_choice) return no_number;
  return stands_in_for_valgrind() ? stretch_for(thread, phase) : thread.regions.innermost().region;
}

}  // namespace

void choose_bank(Thread& thread) {
  const uint32_t phase = phase_to_count_in(thread);
  const uint32_t region = region_to_count_in(thread, phase);
  if (!thread.meter.has_lease(region, phase)) {
    const uint32_t process = thread.process().identity.id;
    const LockedSpace space;
    if (phase < protocol::outside_choice) thread.process().counting.has_counted = true;
    thread.meter.retire_ended_phases(thread.process().counting.phase, space->banks);
    thread.meter.add_lease(space->banks.lease({process, thread.identity.number, region}, phase));
    // A recount would read all of this bank, and so fill pages that the thread never touched.
    if (settings().hermetic) thread.meter.recount_debt().add(thread.meter.counter_count());
  }
  thread.meter.switch_to(region, phase, near_bank());
}

void end_near_bank(Thread& thread) {
  thread.meter.vacate();
  if (!near_bank().is_in_use()) return;
  near_bank().end();
  LockedSpace()->cache.forget_near_counters();
}

}  // namespace whittle::engine
