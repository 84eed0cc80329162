#include "engine/runtime/metering/phases.h"

#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/metering/regions.h"
#include "engine/runtime/metering/valgrind_rules.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

using protocol::PhaseRecord;

/// The other threads must be paused.
void settle_call_paths(Space& space, uint32_t phase, bool is_discarded) {
  for (Thread* each : space.tasks.threads()) each->meter.settle_call_paths();
  if (stands_in_for_valgrind()) space.simulations.log_call_costs(phase);
  is_discarded ? space.simulations.restore_call_costs() : space.simulations.save_call_costs();
}

void forget_heap(Space& space, const Process& process) {
  if (process.counting.dumps != 0 || process.identity.threads_started > 1) {
    refuse("--heap cannot zero its counts after a dump or with threads; use --region or drop --heap");
  }
  space.heap.start_again();
}

/// False if the other threads had to be paused and are not.
bool try_to_end(Thread& thread, PhaseRecord record, const std::string& name) {
  const LockedSpace space;
  ProcessCounting& process = thread.process().counting;
  if (settings().calls && process.has_counted) {
    if (!thread.attention.is_pausing_others) return false;
    settle_call_paths(*space, process.phase, record.discarded != 0 && !stands_in_for_valgrind());
  }
  if (settings().heap && process.has_counted && record.discarded != 0) forget_heap(*space, thread.process());
  if (record.discarded == 0) ++process.dumps;
  record.phase = std::exchange(process.phase, header().phases++);
  record.process = thread.process().identity.id;
  record.thread = thread.identity.number;
  process.has_counted = false;
  space->log.append(record, with_nul(name));
  interrupt_others(space, thread, Attention::counting_changed);
  if (thread.attention.is_pausing_others) end_pause(space);
  return true;
}

void end_phase(Thread& thread, const PhaseRecord& record, const std::string& name) {
  if (thread.process().counting.borrows_phase) {
    refuse("a child of vfork asked to dump or zero its parent's counts; use fork");
  }
  while (!try_to_end(thread, record, name)) {
    const Pause pause = pause_others(thread);
    if (pause == Pause::failed)
      refuse("--calls cannot dump or zero its counts while a thread is stopped; drop --calls");
    if (pause == Pause::overtaken) wait_while_stopped(thread);
  }
  choose_bank(thread);
}

}  // namespace

void keep_phase(Thread& thread, const std::string& name, int64_t iterations) {
  const bool is_chosen = choice_named(name) != protocol::no_number;
  if (is_chosen && (settings().calls || settings().heap)) {
    const std::string_view option = settings().calls ? "--calls" : "--heap";
    refuse(text(option, " cannot pick out a dump, which gets its name only when it ends; drop ", option, " or --region",
                settings().harness == protocol::Harness::none ? "" : ", or use --only-case"));
  }
  end_phase(thread, {.chosen = is_chosen, .iterations = iterations}, name);
}

void discard_phase(Thread& thread) { end_phase(thread, {.discarded = 1}, ""); }

void join_parents_case(Thread& thread) {
  const ProcessCounting& process = thread.process().counting;
  if (!settings().follows_timer() || !process.started || process.borrows_phase) return;
  const std::string name = process.case_name.data();
  const bool is_chosen = choice_named(name) != protocol::no_number;
  LockedSpace()->log.append(
      PhaseRecord{.phase = process.phase, .chosen = is_chosen, .iterations = 0, .started_in = process.started_in},
      with_nul(name));
}

}  // namespace whittle::engine
