#include "engine/runtime/metering/goroutines.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

using protocol::GoRole;
using enum x86::Reg;

AddressRange stack_of(Address g) { return read_program<AddressRange>(g).value_or(AddressRange{}); }

/// Regions that were opened before the goroutine's first, in C or by an exec, stay with the thread.
SuspendedCalls set_calls_aside(Thread& thread) {
  std::vector<OpenRegion>& open = thread.regions.open;
  const auto first = std::ranges::find_if(open, &OpenRegion::is_goroutines_call);
  SuspendedCalls calls{.regions = {first, open.end()}, .stack = stack_of(thread.goroutine.running.g)};
  open.erase(first, open.end());
  if (models::CallTree* tree = thread.meter.current_call_tree()) calls.path = tree->set_path_aside();
  return calls;
}

void take_calls_up(Thread& thread, SuspendedCalls calls) {
  thread.regions.open.insert(thread.regions.open.end(), calls.regions.begin(), calls.regions.end());
  if (models::CallTree* tree = thread.meter.current_call_tree()) tree->take_path_up(std::move(calls.path));
}

void enter_scheduler(Thread& thread) {
  thread.goroutine.is_in_scheduler = true;
  thread.goroutine.regions_before_scheduler = thread.regions.open.size();
  Slot<SLOT_CALL_SITE>::set(0);
}

void stop_goroutine(Thread& thread) {
  const Address g = thread.goroutine.running.g = thread.registers.address(r14);
  SuspendedCalls calls = set_calls_aside(thread);
  LockedSpace()->goroutines.by_g[g] = {std::exchange(thread.goroutine.running, {}), std::move(calls)};
  enter_scheduler(thread);
}

/// The scheduler's functions never return. A recovered panic resumes its goroutine further up the stack.
void resume_goroutine(Thread& thread) {
  ThreadGoroutine& state = thread.goroutine;
  std::vector<OpenRegion>& open = thread.regions.open;
  if (std::exchange(state.is_in_scheduler, false)) open.resize(std::min(open.size(), state.regions_before_scheduler));

  const Address g = thread.registers.address(r14);
  StoppedGoroutines::Stopped stopped{.goroutine = {.g = g}};
  if (const auto known = LockedSpace()->goroutines.by_g.extract(g)) stopped = std::move(known.mapped());
  state.running = std::move(stopped.goroutine);
  const AddressRange before = stopped.calls.stack;
  const AddressRange now = stack_of(g);
  if (before != now) stopped.calls.path.move_stack(before.begin, before.end, now.end);
  take_calls_up(thread, std::move(stopped.calls));

  const uint64_t depth = depth_in_goroutine(thread);
  const auto is_unwound = [&](const OpenRegion& call) { return call.is_goroutines_call() && call.depth > depth; };
  open.erase(std::ranges::find_if(open, is_unwound), open.end());
  if (models::CallTree* tree = thread.meter.current_call_tree())
    tree->unwind_goroutine(now.begin, thread.registers.stack_pointer());
  Slot<SLOT_CALL_SITE>::set(0);
}

void end_preemption(Thread& thread) {
  Goroutine& running = thread.goroutine.running;
  if (!running.preempted) return;
  take_calls_up(thread, std::move(*running.preempted));
  running.preempted.reset();
  Slot<SLOT_CALL_SITE>::set(running.preempted_call_site);
}

GoRole role_at(Address function) {
  const LockedSpace space;
  const Mapping* const mapping = space->memory.find(function);
  const Hook* const hook = mapping == nullptr ? nullptr : hook_at(space->images.of(*mapping).hooks, function);
  return hook == nullptr ? GoRole::none : hook->go_role;
}

}  // namespace

// A signal can make a thread arrive twice for one call.
void enter_go_function(Thread& thread, GoRole role) {
  ThreadGoroutine& state = thread.goroutine;
  switch (role) {
    case GoRole::enters_scheduler:
      if (!state.is_in_scheduler) stop_goroutine(thread);
      break;
    case GoRole::preempts:
      if (!state.running.preempted) state.running.preempted = set_calls_aside(thread);
      break;
    case GoRole::starts_thread:
      enter_scheduler(thread);
      break;
    case GoRole::is_called_from_c:
      state.running.g = thread.registers.address(r14);
      break;
    case GoRole::works_in_background:
      state.running.works_in_background = true;
      break;
    default:
      LockedSpace()->goroutines.by_g.erase(thread.registers.address(rax));
  }
  choose_bank(thread);
}

void leave_go_function(Thread& thread, GoRole role) {
  role == GoRole::resumes ? resume_goroutine(thread) : end_preemption(thread);
  choose_bank(thread);
}

bool enter_go_handler(Thread& thread, Address handler, Address signal_frame) {
  ThreadGoroutine& state = thread.goroutine;
  if (!state.has_run_go() || state.interruption || role_at(handler) != GoRole::handles_signal) return false;
  state.interruption = {signal_frame, thread.position.pc, set_calls_aside(thread)};
  choose_bank(thread);
  return true;
}

bool leave_go_handler(Thread& thread, Address signal_frame, bool was_at_function_start) {
  ThreadGoroutine& state = thread.goroutine;
  if (!state.interruption || state.interruption->signal_frame != signal_frame) return false;
  take_calls_up(thread, std::move(state.interruption->calls));
  const bool has_added_call = state.interruption->pc != thread.position.pc;
  state.interruption.reset();
  choose_bank(thread);
  if (!has_added_call) return true;
  // The call is to preempt or to panic, and no instruction has made it.
  state.running.preempted_call_site = Slot<SLOT_CALL_SITE>::get();
  Slot<SLOT_CALL_SITE>::set(0);
  // A return to a function's first instruction will count as a call of it.
  if (was_at_function_start && role_at(thread.position.pc) == GoRole::preempts) thread.meter.take_back_call();
  return true;
}

uint64_t depth_in_goroutine(const Thread& thread) {
  const AddressRange stack = stack_of(thread.goroutine.running.g);
  const Address now = thread.registers.stack_pointer();
  return now >= stack.begin && now < stack.end ? stack.end - now : 0;
}

}  // namespace whittle::engine
