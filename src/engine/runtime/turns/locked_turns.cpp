#include "engine/runtime/turns/locked_turns.h"

#include <poll.h>

#include "engine/runtime/system/nanoseconds.h"

namespace whittle::engine {
namespace {

char state_without_proc(int real_id) {
  if (kernel(SYS_kill, real_id, 0) == -ESRCH) return 'X';
  pollfd end{static_cast<int>(kernel(SYS_pidfd_open, real_id, 0)), POLLIN};
  if (end.fd < 0) return '?';
  const bool has_ended = kernel(SYS_poll, &end, 1, 0) == 1;
  kernel(SYS_close, end.fd);
  return has_ended ? 'Z' : '?';
}

}  // namespace

char state_in_kernel(int real_id) {
  const long file = kernel(SYS_open, text("/proc/", real_id, "/task/", real_id, "/stat").c_str(), O_RDONLY | O_CLOEXEC);
  if (failed(file)) return state_without_proc(real_id);
  const std::string line = read_to_end(file);
  kernel(SYS_close, file);
  const size_t name_end = line.rfind(") ");
  return name_end == std::string::npos ? 'X' : line[name_end + 2];
}

void nap(int64_t nanoseconds) {
  const timespec length = to_timespec(nanoseconds);
  kernel(SYS_nanosleep, &length, nullptr);
}

void LockedTurns::lock() const {
  constexpr int64_t between_tries = 50'000;
  constexpr int tries_before_doubt = 2000;
  std::atomic<int32_t>& locker = shared_turns().locker;
  int32_t expected = 0;
  for (int tries = 1; !locker.compare_exchange_strong(expected, real_id_); ++tries) {
    // After an exec, a thread may have the ID of one that died with the lock in hand.
    const bool is_abandoned =
        expected == real_id_ || (tries % tries_before_doubt == 0 && is_dead(state_in_kernel(expected)));
    if (is_abandoned) continue;
    expected = 0;
    nap(between_tries);
  }
}

LockedTurns::~LockedTurns() {
  unlock();
  if (to_wake_ == turns::no_seat || to_wake_ == seat_) return;
  ++shared_turns().bells[to_wake_];
  wake_all(shared_turns().bells[to_wake_]);
}

void LockedTurns::give_turn_to(Seat seat) {
  if (seat != turns::no_seat) shared_turns().tasks[seat].state = Task::State::running;
  shared_turns().holder = to_wake_ = seat;
  ++shared_turns().progress;
}

void LockedTurns::give_turn_to_anyone() {
  turns::TaskTable& tasks = shared_turns().tasks;
  Seat next = tasks.pick(virtual_now());
  for (const Task& task : tasks.all()) {
    if (next != turns::no_seat) break;
    if (!task.is_stopped) tasks.wake(tasks.seat_of(task));
    if (!task.is_stopped && task.state == Task::State::ready) next = tasks.seat_of(task);
  }
  give_turn_to(next);
}

void LockedTurns::remove_task(Seat seat) const {
  (*this)->futexes.remove(seat);
  (*this)->tasks.remove(seat);
}

void LockedTurns::remove_process(int32_t process) const {
  turns::TaskTable& tasks = (*this)->tasks;
  int32_t parent = 0;
  for (const Task& task : tasks.all()) {
    if (task.state == Task::State::absent || task.process != process) continue;
    parent = task.parent_process;
    remove_task(tasks.seat_of(task));
  }
  tasks.note_change_of_child(parent);
  tasks.note_end_of_parent(process);
}

}  // namespace whittle::engine
