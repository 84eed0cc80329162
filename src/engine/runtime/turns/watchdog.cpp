#include "engine/runtime/turns/watchdog.h"

#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/signals/host_signals.h"

namespace whittle::engine {
namespace {

// How many looks a holder gets, by its state.
constexpr int looks_when_stopped = 2;
constexpr int looks_when_asleep = 10;
constexpr int looks_when_busy = 25;

/// What the holder has done to lose its turn, or nothing.
std::string_view fault_of(const Task& holder, char state, int looks) {
  if (is_dead(state)) return "was killed from outside the run";
  if (is_stopped(state))
    return looks >= looks_when_stopped ? "was stopped by a terminal, a tracer or another program" : "";
  if (state == 'S') {
    const bool awaits_launcher = header().query.asked != header().query.answered ||
                                 header().path_query.asked != header().path_query.answered ||
                                 header().store_queries.is_any_asked();
    return looks >= looks_when_asleep && !awaits_launcher
               ? "waited for seconds in a call that the schedule cannot follow"
               : "";
  }
  // Waiting for a disk is no fault.
  if (state == 'D') return "";
  // Code that does not tick would keep the turn until its next call. Once the run cannot repeat, there is no need to
  // wait.
  if (!holder.ticks && header().unrepeatable.times != 0) return "was busy when something came from outside the run";
  return looks >= looks_when_busy ? "ran for seconds with no backward branch or system call" : "";
}

}  // namespace

void rejoin_if_away(Thread& thread) {
  LockedTurns turns(thread);
  if (turns.own_task().state == Task::State::absent || turns.own_task().id != thread.identity.virtual_tid) {
    refuse(text(thread.process().identity.name,
                " was out of reach for so long that it was taken for dead; use --schedule free"));
  }
  if (turns.own_task().state != Task::State::away) return;
  turns->tasks.yield(thread.turn.seat);
  turns->tasks.note_change();
  if (turns->holder == turns::no_seat) turns.give_turn_to_anyone();
}

void notice_signal_from_outside(Thread& thread) {
  SignalSet pending = 0;
  kernel(SYS_rt_sigpending, &pending, sizeof pending);
  pending &= ~thread.turn.mask_in_wait;
  if (pending == 0 && !thread.attention.has(Attention::signal_arrived)) return;
  const LockedTurns turns(thread);
  const Task& task = turns.own_task();
  if (task.state != Task::State::waiting || task.is_signalled || task.wait.awaits == turns::Awaits::end_of_vfork)
    return;
  turns->tasks.signal_task(thread.turn.seat);
  for (int signal = 1; signal <= signal_count; ++signal) {
    const SignalAction& action = thread.process().actions[signal];
    const bool is_ignored =
        action.handler == SignalAction::ignore || (!action.has_handler() && contains(ignored_by_default, signal));
    if (!contains(pending, signal) || is_ignored) continue;
    post_notice(header().unrepeatable,
                {text(thread.process().identity.name, " got signal ", signal, " from outside the run")});
  }
}

void Watchdog::look() {
  notice_signal_from_outside(thread_);
  notice_continuation();
  if (shared_turns().tasks[thread_.turn.seat].state == Task::State::away) rejoin_if_away(thread_);
  const uint64_t progress = shared_turns().progress;
  stalled_looks_ = std::exchange(progress_, progress) == progress ? stalled_looks_ + 1 : 0;
  if (stalled_looks_ != 0) check_holder();
}

/// A process is marked as stopped just before it is, so one look proves nothing.
void Watchdog::notice_continuation() {
  const bool is_marked = shared_turns().tasks[thread_.turn.seat].is_stopped;
  if (!std::exchange(was_stopped_, is_marked) || !is_marked) return;
  LockedTurns(thread_)->tasks.set_stopped(thread_.process().identity.virtual_pid, false);
  post_notice(header().unrepeatable, {thread_.process().identity.name, " was continued from outside the run"});
}

// The lock keeps the holder from starting a call, which might otherwise find the descriptor taken that this borrows.
void Watchdog::check_holder() {
  LockedTurns turns(thread_);
  if (turns->progress != progress_) return;
  if (turns->holder == turns::no_seat) return turns.give_turn_to_anyone();
  Task& holder = turns->tasks[turns->holder];
  // A process's own threads die with it, and its first thread comes and goes during an exec.
  const bool is_own = holder.process == thread_.process().identity.virtual_pid;
  if (is_own && !turns->tasks.has_rivals(turns->holder)) return;
  const char state = state_in_kernel(real_id(holder.id));
  if (is_dead(state) ? is_own || stalled_looks_ < looks_when_stopped : !turns->tasks.has_rivals(turns->holder)) return;
  const std::string_view fault = fault_of(holder, state, stalled_looks_);
  if (fault.empty()) return;

  post_notice(header().unrepeatable, {text("process ", holder.process, " "), fault});
  if (is_dead(state)) {
    turns.remove_process(holder.process);
  } else {
    holder.state = Task::State::away;
    turns->tasks.note_change_of_child(holder.parent_process);
  }
  turns.give_turn_to_anyone();
}

}  // namespace whittle::engine
