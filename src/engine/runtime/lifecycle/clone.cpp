#include "engine/runtime/lifecycle/clone.h"

#include "engine/runtime/cache/glue.h"
#include "engine/runtime/metering/bank_choice.h"
#include "engine/runtime/metering/phases.h"
#include "engine/runtime/metering/valgrind_rules.h"
#include "engine/runtime/metering/varying_inputs.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/system/heap.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/stopping.h"
#include "engine/runtime/turns/seats.h"

namespace whittle::engine {
namespace {

/// Where the program asks for the child's ID the kernel would write the real one, so the runtime writes those instead.
void give_virtual_identity(Thread& parent, Clone& clone, CloneRequest& request) {
  charge_virtual_time(parent);
  clone.virtual_id = new_virtual_id();
  task_of(clone.virtual_id).barred_processors = task_of(parent.identity.virtual_tid).barred_processors;
  task_of(clone.virtual_id).started_at = run_state->virtual_nanoseconds;
  clone.random_state = parent.random.next();
  if (clone.has(CLONE_PARENT_SETTID)) write_program(request.parent_tid, clone.virtual_id);
  if (clone.has(CLONE_CHILD_SETTID) && clone.shares_memory()) write_program(request.child_tid, clone.virtual_id);
  request.flags &= ~(CLONE_CHILD_SETTID | CLONE_PARENT_SETTID);
}

/// What every new task does for itself before it runs the program.
void begin_task(Thread& thread, bool is_new_process) {
  thread.identity.tid = static_cast<int>(kernel(SYS_gettid));
  if (settings().hermetic) pair_ids(thread.identity.virtual_tid, thread.identity.tid);
  if (settings().takes_turns()) await_turn(thread);
  if (is_new_process) {
    LockedSpace()->announce_process(thread);
    join_parents_case(thread);
  }
  begin_task_as_valgrind(thread);
  choose_bank(thread);
  set_program_mask(thread, thread.signals.mask);
}

// ---- A child with memory of its own ----

void become_forked_child(Thread& thread, const Clone& clone, const CloneRequest& request) {
  start_heap_generation();
  {
    const LockedSpace space;
    tell_parts_of_fork(*space, clone);
    tell_parts_of_fork(thread.process(), clone);
    tell_parts_of_fork(thread, clone);
  }
  begin_task(thread, true);
  if (settings().hermetic && clone.has(CLONE_CHILD_SETTID)) write_program(request.child_tid, clone.virtual_id);
}

long fork_process(Thread& thread, Clone clone, const CloneRequest& request) {
  thread.meter.vacate();
  clone.space = reserve_space();
  if (clone.has(CLONE_FILES)) LockedFiles(thread.files)->expect_unseen_changes();
  long child = 0;
  {
    const AllLocks locks;
    child = kernel(SYS_clone, request.flags, 0, request.parent_tid, request.child_tid, request.tls);
  }
  if (child == 0) become_forked_child(thread, clone, request);
  if (child != 0 && settings().takes_turns()) settle_child(thread, clone, child);
  if (failed(child)) finish_space(clone.space);
  return child;
}

// ---- A child that shares its parent's memory ----

Thread& add_child(Thread& parent, const Clone& clone) {
  const LockedSpace space;
  Process* process = &parent.process();
  if (!clone.is_thread()) {
    process = &space->tasks.add_process(parent.process());
    tell_parts_of_fork(*process, clone);
  }
  Thread& child = space->add_thread(*process);
  inherit_parts(child, parent, clone);
  if (clone.is_thread()) {
    child.identity.number = ++process->identity.threads_started;
    space->announce_thread(child);
  }
  return child;
}

void begin_child(Thread& child) {
  child.attach();
  begin_task(child, child.identity.number == 0);
}

/// For a child that never started or has left this memory. A pause must not wait for it, nor for the end of its own.
void note_gone(Thread& child) {
  // Whatever such a lock guards may be half changed, and it will never be released.
  if (holds_any_lock(child.identity.lock_owner)) {
    refuse("a child of vfork was killed while the engine was at work in it; run the command again");
  }
  child.attention.gone = 1;
  if (!child.attention.is_pausing_others) return;
  const LockedSpace space;
  if (child.attention.is_pausing_others) end_pause(space);
}

long share_memory(Thread& parent, const Clone& clone, const CloneRequest& request) {
  // While the parent waits for a child of `vfork`, only one task runs, and that one can have the near bank.
  if (clone.has(CLONE_VFORK) && !clone.is_thread()) {
    parent.meter.vacate();
  } else {
    end_near_bank(parent);
  }
  Thread& child = add_child(parent, clone);
  const long tid = while_away(parent, [&] {
    const long result =
        whittle_clone(request.flags, &child, request.parent_tid, request.child_tid, request.tls, begin_child);
    if (failed(result) || clone.has(CLONE_VFORK)) note_gone(child);
    return result;
  });
  if (settings().takes_turns()) settle_child(parent, clone, tid);
  if (failed(tid) || clone.has(CLONE_VFORK)) {
    if (!failed(tid) && !clone.is_thread() && !child.process().identity.is_settled) ++header().killed_after_vfork;
    LockedSpace()->remove_thread(child);
  }
  return tid;
}

}  // namespace

long clone_task(Thread& thread, CloneRequest request) {
  Clone clone{.flags = request.flags, .stack = request.stack};
  if (clone.is_thread()) note_varying_input(thread, InputKind::threads, "clone");
  if (!clone.has(CLONE_THREAD | CLONE_VFORK)) note_varying_input(thread, InputKind::processes, "fork");
  if (thread.attention.is_wanted()) return CALL_NOT_STARTED;
  if (settings().hermetic) give_virtual_identity(thread, clone, request);

  block_all_signals();
  long child = CALL_NOT_STARTED;
  if (!thread.attention.is_wanted()) {
    if (clone.has(CLONE_CHILD_CLEARTID)) clone.id_to_clear = request.child_tid;
    if (settings().takes_turns()) clone.seat = seat_child(thread, clone);
    child = clone.shares_memory() ? share_memory(thread, clone, request) : fork_process(thread, clone, request);
    if (child == 0) return 0;
    choose_bank(thread);
  }
  set_program_mask(thread, thread.signals.mask);
  if (failed(child) || !settings().hermetic) return child;
  // The child does this too, since either of them may be the first to use the ID.
  pair_ids(clone.virtual_id, static_cast<int>(child));
  return clone.virtual_id;
}

}  // namespace whittle::engine
