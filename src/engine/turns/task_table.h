#pragma once

// Who runs next. This is all of the schedule's policy, and it knows nothing of threads or the kernel.
//
//   1. A task whose deadline has come runs first.
//   2. Ready tasks run in the order in which they became so.
//   3. A task that waits for a descriptor cannot be told when that is ready, so it must try its call again after any
//      change. Most such tries are in vain. They are made when nobody is ready, by the latest waiter first, as that is
//      the likeliest to be in a conversation. So that none starves, each also joins the queue once a millisecond.
//
// The table lies in memory that processes share, and any of them may die. So it starts as zeros and has no links.

#include <array>
#include <cstdint>
#include <span>

namespace whittle::turns {

using Seat = uint32_t;  ///< A task's place in the table.
constexpr Seat no_seat = UINT32_MAX;
constexpr Seat max_seats = 1U << 15;
constexpr int64_t never = INT64_MAX;

/// Besides its deadline and any signal.
enum class Awaits : uint8_t { nothing_else, futex, change, child, end_of_vfork };

/// From how far away a wait could be ended.
enum class Reach : uint8_t {
  inside,
  loopback,  ///< Only by the run's own tasks, but the kernel's TCP timers may hold their data back.
  outside,
};

struct Wait {
  Awaits awaits = Awaits::nothing_else;
  int64_t deadline = never;
  Reach reach = Reach::inside;
  int32_t call = -1;
};

struct Task {
  enum class State : uint8_t {
    absent,
    running,
    ready,
    waiting,
    doomed,  ///< The kernel is about to kill it, because its parent has ended.
    away,    ///< It goes on without a turn, in the kernel or natively, and will say when it is back.
  };
  State state = State::absent;
  bool is_stopped = false;  ///< By SIGSTOP. Its state holds again once it is continued.
  bool is_signalled = false;
  bool ticks = false;        ///< Its code is translated to give up its turn.
  int16_t woken_by = -1;     ///< Which of the futexes that it waits for, once one has been woken.
  uint8_t death_signal = 0;  ///< What the kernel sends its process when the parent ends.
  int32_t id = 0;            ///< Virtual, like the next two.
  int32_t process = 0;
  int32_t parent_process = 0;
  Seat vfork_parent = no_seat;
  Wait wait;
  int64_t timers_due = never;  ///< When it must set off its process's next timer.
  int64_t place = 0;           ///< In the queue.
  int64_t waits_since = 0;     ///< The place that it drew when it began to wait, which orders the waiters.
  int64_t tried_at = 0;
  uint64_t changes_seen = 0;
};

/// Why nobody can run.
struct Standstill {
  int64_t next_due = never;
  Reach reach = Reach::inside;
};

class TaskTable {
 public:
  Task& operator[](Seat seat) { return tasks_[seat]; }
  /// Some of them are `absent`.
  std::span<Task> all() { return std::span(tasks_).first(used_); }
  [[nodiscard]] Seat seat_of(const Task& task) const { return static_cast<Seat>(&task - tasks_.data()); }
  /// Null unless it is in the table.
  Task* find(int32_t id);

  /// It joins the back of the queue. Gives no_seat where the table is full.
  Seat add(int32_t id, int32_t process, int32_t parent_process);
  /// Another thread of its process takes over the timers, and a parent that waits for it in `vfork` becomes ready.
  void remove(Seat seat);
  void release_vfork_parent(Seat child);

  // ---- Giving up the turn ----

  /// `is_again` where a try has been in vain.
  void wait(Seat seat, const Wait& wait, int64_t now, bool is_again);
  /// It goes behind all who could run, even those who would only try a call again.
  void yield(Seat seat);
  void put_first(Seat seat);
  /// It goes to the front, but behind `first_woken` and all who have joined the queue after that one. Any of them that
  /// stayed at the back would wait for a whole turn, and which that is would be chance.
  void put_behind_woken(Seat seat, Seat first_woken);

  // ---- Making others ready ----

  void wake(Seat seat);
  /// Something has happened that may end a wait for a descriptor or a lock.
  void note_change() {
    ++changes_;
    if (changes_send_signals_) signal_all();
  }
  /// From now on any change may make the kernel send a signal, such as SIGIO.
  void expect_signals_from_changes() { changes_send_signals_ = true; }
  void signal_task(Seat seat);
  /// As in the kernel, the first thread is the one to take a signal if it will. So it goes to the front.
  void signal_process(int32_t process);
  /// Whoever waits for a child is to look again, and the parent may have a signal.
  void note_change_of_child(int32_t parent_process);
  /// The children that have asked for a signal at this will get it.
  void note_end_of_parent(int32_t process);
  void set_timers_due(Seat seat, int64_t due);
  /// For a timer that any process may have. The first of those to look at its timers sets it off.
  void remind_all_of_timer(int64_t due);
  void set_stopped(int32_t process, bool is_stopped);

  // ---- Choosing ----

  /// Makes the next task `running`. Gives no_seat where nobody can run.
  Seat pick(int64_t now);
  /// Whether `pick` may find a task whose deadline has come. It takes no time.
  [[nodiscard]] bool may_have_due(int64_t now) const { return now >= next_due_; }
  /// Whether any other task could run without this one's doing.
  [[nodiscard]] bool has_rivals(Seat seat) const;
  [[nodiscard]] Standstill standstill() const;

 private:
  [[nodiscard]] bool has_news(const Task& task) const;
  void put_last(Task& task);
  void signal_all();

  uint32_t used_;
  int64_t front_;
  int64_t back_;
  int64_t next_due_;  ///< No deadline is earlier.
  uint64_t changes_;
  bool changes_send_signals_;
  std::array<Task, max_seats> tasks_;
};

}  // namespace whittle::turns
