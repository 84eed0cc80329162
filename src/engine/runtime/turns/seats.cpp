#include "engine/runtime/turns/seats.h"

#include <sys/stat.h>

#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/tasks/space.h"
#include "engine/runtime/turns/due_timers.h"
#include "engine/runtime/turns/watchdog.h"

namespace whittle::engine {
namespace {

/// Passing the turn within a core takes a few microseconds, and between busy cores twenty times as long.
void stay_on_this_core() {
  uint32_t core = 0;
  kernel(SYS_getcpu, &core, nullptr, nullptr);
  std::vector<uint64_t> mask((core / 64) + 1);
  mask.back() = uint64_t{1} << (core % 64);
  kernel(SYS_sched_setaffinity, 0, std::span(mask).size_bytes(), mask.data());
}

void note_inherited_files(SharedTurns& shared) {
  constexpr int most_descriptors = 256;
  struct stat file{};
  for (int descriptor = 0; descriptor < most_descriptors; ++descriptor) {
    if (kernel(SYS_fstat, descriptor, &file) == 0) shared.inherited.add({file.st_dev, file.st_ino});
  }
}

uint64_t device_of_pipes() {
  std::array ends = {-1, -1};
  struct stat file{};
  kernel(SYS_pipe, ends.data());
  kernel(SYS_fstat, ends[0], &file);
  for (const int end : ends) kernel(SYS_close, end);
  return file.st_dev;
}

void remove_siblings(const LockedTurns& turns) {
  for (const Task& task : turns->tasks.all()) {
    const bool is_sibling = task.process == turns.own_task().process && &task != &turns.own_task();
    if (is_sibling && task.state != Task::State::absent) turns.remove_task(turns->tasks.seat_of(task));
  }
}

}  // namespace

void take_first_turn(Thread& thread) {
  stay_on_this_core();
  note_inherited_files(shared_turns());
  shared_turns().device_of_pipes = device_of_pipes();
  const int id = thread.process().identity.virtual_pid;
  thread.turn.seat = shared_turns().tasks.add(id, id, 0);
  LockedTurns(thread).give_turn_to(thread.turn.seat);
  await_turn(thread);
}

void keep_turn_after_exec(Thread& thread) {
  bool has_turn = false;
  {
    const LockedTurns turns(thread);
    remove_siblings(turns);
    turns.own_task().id = turns.own_task().process;
    turns->tasks.release_vfork_parent(thread.turn.seat);
    turns->tasks.note_change();
    // A parent that has just been released will most likely wait for this child. If it goes first, that spares the
    // ticks.
    has_turn = turns->holder == thread.turn.seat;
    if (has_turn) turns->tasks.yield(thread.turn.seat);
  }
  if (has_turn) pass_turn(thread);
  set_off_due_timers(thread, true);
  if (HeldTurn(thread)->tasks.has_rivals(thread.turn.seat)) LockedSpace()->cache.ask_for_ticks();
}

Seat seat_child(Thread& parent, const Clone& clone) {
  const int64_t timers_due = clone.is_thread() ? turns::never : share_descriptor_timers(parent);
  HeldTurn turns(parent);
  const Task& own = turns.own_task();
  const bool shares_parent = clone.has(CLONE_THREAD | CLONE_PARENT);
  const Seat seat = turns->tasks.add(clone.virtual_id, clone.is_thread() ? own.process : clone.virtual_id,
                                     shares_parent ? own.parent_process : own.process);
  if (seat == turns::no_seat) refuse("the command has over 32,000 threads and processes at once; use --schedule free");
  if (timers_due != turns::never) turns->tasks.set_timers_due(seat, timers_due);
  if (!clone.has(CLONE_VFORK)) return seat;
  turns->tasks[seat].vfork_parent = parent.turn.seat;
  turns->tasks.wait(parent.turn.seat, {.awaits = turns::Awaits::end_of_vfork, .call = parent.turn.call}, virtual_now(),
                    false);
  turns.give_turn_to(seat);
  return seat;
}

void settle_child(Thread& parent, const Clone& clone, long real_id) {
  const bool is_vfork = clone.has(CLONE_VFORK);
  if (failed(real_id)) {
    LockedTurns turns(parent);
    turns.remove_task(clone.seat);
    if (is_vfork) turns.give_turn_to(parent.turn.seat);
  }
  if (!is_vfork) return;
  rejoin_if_away(parent);
  await_turn(parent);
}

void leave_as_thread(Thread& thread) {
  HeldTurn turns(thread);
  turns.remove_task(thread.turn.seat);
  turns->tasks.note_change();
  turns->fence = {Fence::Kind::thread_ends, static_cast<int>(kernel(SYS_getpid)), thread.identity.tid};
  turns.give_turn_to_anyone();
}

void leave_as_process(Thread& thread) {
  const int parent = virtual_id(static_cast<int>(kernel(SYS_getppid)));
  HeldTurn turns(thread);
  turns.remove_process(turns.own_task().process);
  turns->tasks.signal_process(parent);
  turns->fence = {Fence::Kind::process_ends, static_cast<int>(kernel(SYS_getpid))};
  turns.give_turn_to_anyone();
}

// Its siblings stay where they are, in case the exec fails. Should one be given the turn after its death, the watchdog
// puts that right.
void leave_for_native_program(Thread& thread) {
  note_unrepeatable(thread, "started a program that runs natively");
  {
    const HeldTurn turns(thread);
    const Seat parent = std::exchange(turns.own_task().vfork_parent, turns::no_seat);
    if (parent != turns::no_seat) turns->tasks[parent].state = Task::State::away;
  }
  go_away(thread);
}

}  // namespace whittle::engine
