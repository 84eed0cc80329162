// New threads and processes. A child that shares our memory shares our translations and gets a bank of its own; one
// that does not gets a new space in the arena.

#include <sched.h>

#include "engine/runtime/calls/system_call.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/counting/varying_inputs.h"
#include "engine/runtime/dispatch.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/hermetic/randomness.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/signals/signals.h"
#include "engine/runtime/simulate/simulation.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;

struct Clone {
  uint64_t flags;
  Address stack, parent_tid, child_tid, tls;
  HermeticThread child;

  [[nodiscard]] bool has(uint64_t flag) const { return (flags & flag) != 0; }
};

/// The kernel would write the real ID where the program asks for the child's, so the runtime writes those.
void give_virtual_identity(Thread& parent, Clone& clone) {
  charge_virtual_time(parent);
  clone.child = {.id = new_virtual_id(), .random = split_random_stream(parent)};
  if (clone.has(CLONE_CHILD_SETTID)) clone.child.id_wanted_at = clone.child_tid;
  if (clone.has(CLONE_PARENT_SETTID)) write_program(clone.parent_tid, clone.child.id);
  clone.flags &= ~(CLONE_CHILD_SETTID | CLONE_PARENT_SETTID);
}

void learn_own_id(Thread& thread) {
  thread.tid = static_cast<int>(kernel(SYS_gettid));
  if (arena::settings().hermetic) pair_ids(thread.hermetic.id, thread.tid);
}

void finish_starting(Thread& thread) {
  set_program_mask(thread, thread.signals.mask);
  if (thread.hermetic.id_wanted_at != 0) write_program(thread.hermetic.id_wanted_at, thread.hermetic.id);
}

void become_forked_child(Thread& thread, const Clone& clone, uint32_t space, uint64_t inherited_log_bytes) {
  forget_all_but(thread);
  abandon_banks(thread);
  arena::enter_space(space, inherited_log_bytes);
  thread.attention = 0;
  thread.signals.held = 0;
  thread.hermetic = clone.child;
  thread.counting.instructions = 0;
  thread.process->traced = false;
  thread.process->counting.phase = arena::header().phases++;
  if (clone.stack != 0) thread.registers[rsp] = clone.stack;
  learn_own_id(thread);
  lead_process(thread, thread.process->id);
  if (thread.simulation != nullptr) thread.simulation->forked();
  choose_bank(thread);
  finish_starting(thread);
}

long fork_process(Thread& thread, const Clone& clone) {
  if (thread.simulation != nullptr) thread.simulation->catch_up(thread);
  const uint32_t space = arena::reserve_space();
  long child = 0;
  uint64_t log_bytes = 0;
  {
    const Holding holding(space_lock);
    const Holding holding_heap(heap_lock);
    log_bytes = arena::space().log_bytes;
    child = kernel(SYS_clone, clone.flags, 0, clone.parent_tid, clone.child_tid, clone.tls);
  }
  if (child == 0) become_forked_child(thread, clone, space, log_bytes);
  if (failed(child)) arena::finish_space(space);
  return child;
}

Thread& prepare_sharing_child(Thread& parent, const Clone& clone) {
  const Holding holding(space_lock);
  Thread& child = add_thread(clone.has(CLONE_THREAD) ? *parent.process : add_process(*parent.process));
  child.registers = parent.registers;
  child.registers[rax] = 0;
  if (clone.stack != 0) child.registers[rsp] = clone.stack;
  child.pc = parent.pc;
  child.name = parent.name;
  child.hermetic = clone.child;
  child.signals.mask = parent.signals.mask;
  child.counting.collecting = parent.process->counting.collects_at_first;
  if (clone.has(CLONE_THREAD)) {
    child.attention = parent.attention & Thread::must_stop;
    child.number = ++parent.process->threads_started;
    name_thread(child, child.name);
  } else {
    child.counting.collecting = parent.counting.collecting;
    child.counting.regions = parent.counting.regions;
    for (OpenRegion& region : child.counting.regions) region.stack_pointer = UINT64_MAX;
  }
  if (clone.has(CLONE_VFORK)) child.signals.alternate_stack = parent.signals.alternate_stack;
  child.freed_by_parent = clone.has(CLONE_VFORK);
  return child;
}

long share_memory(Thread& parent, const Clone& clone) {
  const bool parent_waits = clone.has(CLONE_VFORK) && !clone.has(CLONE_THREAD);
  parent_waits ? vacate_near_bank(parent) : end_near_bank(parent);
  Thread& child = prepare_sharing_child(parent, clone);
  parent.activity = Thread::in_kernel;
  const long tid = whittle_clone(clone.flags, &child, clone.parent_tid, clone.child_tid, clone.tls);
  parent.activity = Thread::running;
  wait_while_stopped(parent);
  if (failed(tid) || clone.has(CLONE_VFORK)) {
    const Holding holding(space_lock);
    child.gone = 1;
    remove_thread(child);
  }
  choose_bank(parent);
  return tid;
}

}  // namespace

void whittle_thread_started(Thread& thread) {
  start_slots(thread);
  use_signal_stack(thread);
  learn_own_id(thread);
  if (thread.number == 0) lead_process(thread, thread.process->id);
  choose_bank(thread);
  finish_starting(thread);
  run_program(thread);
}

long clone_call(Call& call, uint64_t flags) {
  Thread& thread = call.thread;
  Clone clone{flags, call[1], call[2], call[3], call[4]};
  if (clone.has(CLONE_THREAD)) note_varying_input(thread, InputKind::threads, "clone");
  if (!clone.has(CLONE_THREAD | CLONE_VFORK)) note_varying_input(thread, InputKind::processes, "fork");
  if (thread.attention != 0) return CALL_NOT_STARTED;
  if (arena::settings().hermetic) give_virtual_identity(thread, clone);

  block_all_signals();
  long child = CALL_NOT_STARTED;
  if (thread.attention == 0) child = clone.has(CLONE_VM) ? share_memory(thread, clone) : fork_process(thread, clone);
  if (child == 0) return 0;
  set_program_mask(thread, thread.signals.mask);
  if (failed(child) || !arena::settings().hermetic) return child;
  pair_ids(clone.child.id, static_cast<int>(child));
  return clone.child.id;
}

}  // namespace whittle::engine
