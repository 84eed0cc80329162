#include "engine/runtime/turns/standstill.h"

#include "engine/runtime/schedule/file_times.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/system/call_names.h"
#include "engine/runtime/turns/watchdog.h"

namespace whittle::engine {
namespace {

using turns::never;
using turns::Reach;

constexpr int64_t millisecond = 1'000'000;
/// Longer than a delayed acknowledgement.
constexpr int64_t patience_with_loopback = 50 * millisecond;
constexpr int64_t patience_with_deadlock = 2 * nanoseconds_per_second;

/// A periodic timer would turn a deadlock, or a server that is left running, into skipping without end.
bool has_skipped_enough() {
  constexpr uint64_t most_skips = 1'000'000;
  constexpr int64_t hour = 3600 * nanoseconds_per_second;
  return header().launcher_gone != 0 || (shared_turns().skips > most_skips && virtual_now() > hour) ||
         virtual_now() > 100'000 * hour;
}

/// How long the real clock is to run before the rest of a wait is skipped.
int64_t patience_for(turns::Standstill standstill) {
  const Reach reach = std::max(standstill.reach, shared_turns().io_signals);
  if (reach == Reach::outside || shared_turns().expects_outside || has_skipped_enough()) return never;
  return reach == Reach::loopback ? patience_with_loopback : 0;
}

/// Files from before and after a long wait must not have one time on disk, or `make` could not tell which is newer.
void keep_file_times_apart(int64_t end) {
  if (end - virtual_now() <= 10 * millisecond || !std::exchange(shared_turns().has_touched_files, false)) return;
  const int64_t real_begin = real_time(CLOCK_REALTIME);
  note_long_wait(real_begin, virtual_now(), end);
  while (real_time(CLOCK_REALTIME_COARSE) <= real_begin + 1) nap(millisecond / 2);
}

void skip_to(int64_t end) {
  keep_file_times_apart(end);
  advance_virtual_time_to(end);
  SharedTurns& shared = shared_turns();
  ++shared.skips;
  shared.idle_since = 0;
  shared.has_idled_for_real = false;
  shared.expects_outside = false;
}

std::string name_of(int32_t id) {
  const long file = kernel(SYS_open, text("/proc/", real_id(id), "/comm").c_str(), O_RDONLY | O_CLOEXEC);
  const std::string line = read_to_end(file);
  kernel(SYS_close, file);
  return line.substr(0, line.find('\n'));
}

void report_deadlock(const Thread& thread) {
  if (header().deadlock.times != 0) return;
  std::string lines;
  const LockedTurns turns(thread);
  for (const Task& task : turns->tasks.all()) {
    if (task.state == Task::State::absent) continue;
    lines += text(name_of(task.id), ", thread ", task.id, " of process ", task.process);
    lines += task.is_stopped ? ", is stopped" : text(", waits in ", call_name(task.wait.call));
    if (const uint64_t word = turns->futexes.offset_awaited_by(turns->tasks.seat_of(task)); word != 0) {
      lines += text(" for the word at 0x", Hex{word});
    }
    lines += '\n';
  }
  lines.pop_back();
  post_notice(header().deadlock, {lines});
  ring_doorbell();
}

/// Those that run natively end without a word, and so does one that is killed from outside.
void remove_dead(const LockedTurns& turns, bool even_waiters) {
  for (const Task& task : turns->tasks.all()) {
    const bool is_in_doubt = task.state >= Task::State::doomed || (even_waiters && task.state != Task::State::absent);
    if (!is_in_doubt || task.process == turns.own_task().process || !is_dead(state_in_kernel(real_id(task.id))))
      continue;
    turns.remove_process(task.process);
  }
}

}  // namespace

void pass_idle_time(Thread& thread, turns::Standstill standstill) {
  SharedTurns& shared = shared_turns();
  const int64_t patience = patience_for(standstill);
  const bool has_deadline = standstill.next_due != never;
  if (has_deadline && patience == 0) return skip_to(standstill.next_due);

  const int64_t real_now = real_time(CLOCK_MONOTONIC);
  if (shared.idle_since == 0) shared.idle_since = real_now;
  const int64_t elapsed = real_now - shared.idle_since;
  const int64_t left = has_deadline ? std::min(patience, standstill.next_due - virtual_now()) - elapsed : never;
  if (left <= 0) return skip_to(standstill.next_due);
  const bool is_long = elapsed > patience_with_deadlock;
  if (is_long && !has_deadline && standstill.reach != Reach::outside) report_deadlock(thread);

  nap(std::min(left, std::clamp(elapsed / 8, millisecond / 10, 20 * millisecond)));
  notice_signal_from_outside(thread);
  const LockedTurns turns(thread);
  ++shared.progress;
  shared.has_idled_for_real = true;
  shared.idle_until = standstill.next_due;
  remove_dead(turns, is_long);
  turns->tasks.note_change_of_child(0);
}

void end_standstill() {
  SharedTurns& shared = shared_turns();
  if (std::exchange(shared.has_idled_for_real, false)) {
    const int64_t elapsed = real_time(CLOCK_MONOTONIC) - shared.idle_since;
    advance_virtual_time_to(std::min(virtual_now() + elapsed, shared.idle_until));
  }
  shared.idle_since = 0;
}

}  // namespace whittle::engine
