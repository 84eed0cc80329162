// Every way out of the code cache comes here, and every way back starts here.

#include "engine/runtime/dispatch.h"

#include <utility>

#include "engine/runtime/code_cache.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/counting/departures.h"
#include "engine/runtime/counting/regions.h"
#include "engine/runtime/glue.h"
#include "engine/runtime/services.h"
#include "engine/runtime/signals/signals.h"
#include "engine/runtime/simulate/simulation.h"

namespace whittle::engine {

extern "C" {
extern const std::array<Exit, Entry::landing_kinds> whittle_missed_exits = {
    {{.arrival = Arrival::by_return}, {.arrival = Arrival::by_indirect_jump}, {.arrival = Arrival::by_indirect_call}}};
extern const Exit whittle_stack_switched_exit = {.kind = Exit::Kind::stack_switched};
}
static_assert(sizeof(Exit) == 16);
const Exit interrupted_exit = {.kind = Exit::Kind::interrupted};

namespace {

void attend(Thread& thread) {
  wait_while_stopped(thread);
  if ((thread.attention.fetch_and(~Thread::counting_changed) & Thread::counting_changed) != 0) choose_bank(thread);
  deliver_signals(thread);
}

CacheAddress go_on(Thread& thread, Arrival arrival = Arrival::by_jump, CacheAddress branch_end = CacheAddress::none) {
  for (;; arrival = Arrival::by_jump, branch_end = CacheAddress::none) {
    if (thread.attention != 0) {
      attend(thread);
      continue;
    }
    if (has_outgrown_near_bank()) end_near_bank(thread);
    if (thread.reentry && thread.reentry.generation == cache_generation()) {
      count(thread, thread.reentry.departure_counter, -1);
      return thread.reentry.code;
    }
    thread.reentry = {};
    const Destination destination = reach(thread.pc, arrival, branch_end);
    if (destination.code != CacheAddress::none) {
      if (destination.region) enter_function_region(thread, *destination.region);
      return destination.code;
    }
    if (!emulate_vsyscall(thread)) raise_fetch_fault(thread, destination.fault_address, destination.invalid_opcode);
  }
}

CacheAddress dispatch(Thread& thread) {
  const Exit& exit = *reinterpret_cast<const Exit*>(Slot<SLOT_EXIT>::get() & UINT32_MAX);
  thread.reentry = {};
  thread.paused_at = CacheAddress::none;
  thread.pc = exit.target;
  switch (exit.kind) {
    case Exit::Kind::missed:
    case Exit::Kind::stack_switched:
      thread.pc = Slot<SLOT_TARGET>::get();
      [[fallthrough]];
    case Exit::Kind::unlinked:
      // A call has pushed its landing as well as the program's return address.
      if (exit.arrival == Arrival::by_call || exit.arrival == Arrival::by_indirect_call) {
        thread.registers[x86::Reg::rsp] += 8;
      } else if (exit.kind != Exit::Kind::unlinked) {
        close_finished_regions(thread);
      }
      return go_on(thread, exit.arrival, exit.site);
    case Exit::Kind::service:
      serve(thread, exit);
      break;
    case Exit::Kind::request:
      serve_request(thread);
      break;
    case Exit::Kind::code_changed:
      depart(thread, exit.site);
      forget_fragment(exit.site);
      break;
    case Exit::Kind::trace_due:
      thread.simulation->catch_up(thread);
      return thread.paused_at = exit.site;
    case Exit::Kind::interrupted:
      depart(thread, thread.signals.interrupted_at);
      break;
  }
  return go_on(thread);
}

void leave_cache(Thread& thread) {
  if (thread.simulation != nullptr) thread.simulation->release_registers(thread);
}

CacheAddress enter_cache(Thread& thread, CacheAddress code) {
  if (thread.simulation != nullptr) thread.simulation->reserve_registers(thread);
  return code;
}

}  // namespace

CacheAddress whittle_dispatch(Thread& thread) {
  leave_cache(thread);
  return enter_cache(thread, dispatch(thread));
}

CacheAddress whittle_dispatch_again(Thread& thread) {
  leave_cache(thread);
  if (thread.reentry) count(thread, thread.reentry.departure_counter, 1);
  if (thread.paused_at != CacheAddress::none) depart(thread, std::exchange(thread.paused_at, CacheAddress::none));
  return enter_cache(thread, go_on(thread));
}

void run_program(Thread& thread) { whittle_resume(enter_cache(thread, go_on(thread))); }

}  // namespace whittle::engine
