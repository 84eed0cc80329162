#include "engine/runtime/syscalls/turn_signals.h"

#include <sys/ioctl.h>
#include <sys/prctl.h>

#include <set>

#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/channels.h"
#include "engine/runtime/syscalls/descriptor_calls.h"
#include "engine/runtime/turns/fence.h"

namespace whittle::engine {
namespace {

struct Sending {
  int signal;
  int target;  ///< A real ID. As for `kill`, 0 and those below name groups.
  bool is_for_thread;
};

Sending sending_of(const Call& call) {
  if (call.number == SYS_tgkill || call.number == SYS_rt_tgsigqueueinfo)
    return {call.integer(2), call.integer(1), true};
  if (call.number != SYS_pidfd_send_signal) return {call.integer(1), call.integer(0), call.number == SYS_tkill};
  const int target = task_behind(call.thread, call.integer(0));
  return {call.integer(1), target > 0 ? target : INT32_MAX, false};
}

/// The virtual IDs of the run's processes that it reaches.
std::set<int> processes_reached(const HeldTurn& turns, const Sending& sending) {
  if (sending.target > 0) {
    const Task* task = turns->tasks.find(virtual_id(sending.target));
    // The first thread may have ended.
    return {task != nullptr ? task->process : virtual_id(sending.target)};
  }
  const long group = sending.target == 0 ? kernel(SYS_getpgrp) : -long{sending.target};
  std::set<int> processes;
  for (const Task& task : turns->tasks.all()) {
    if (task.state == Task::State::absent) continue;
    const bool is_reached = sending.target == -1 ? task.process != turns.own_task().process
                                                 : kernel(SYS_getpgid, real_id(task.process)) == group;
    if (is_reached) processes.insert(task.process);
  }
  return processes;
}

void follow_kill_or_stop(LockedTurns& turns, int process, int signal) {
  if (signal == SIGKILL) {
    turns.remove_process(process);
  } else {
    turns->tasks.set_stopped(process, true);
  }
}

Fence fence_for(int process, int signal) {
  return {signal == SIGKILL ? Fence::Kind::process_ends : Fence::Kind::process_stops, real_id(process)};
}

long kill_or_stop(Call& call, std::set<int> processes, int signal) {
  Thread& thread = call.thread;
  const int own = call.process().identity.virtual_pid;
  std::erase_if(processes,
                [](int process) { return !is_hosted_id(process) || kernel(SYS_kill, real_id(process), 0) != 0; });
  const HeldBackSignals held_back(thread);
  {
    HeldTurn turns(thread);
    for (const int process : processes) follow_kill_or_stop(turns, process, signal);
    if (processes.contains(own)) {
      if (signal == SIGSTOP) turns->tasks.yield(thread.turn.seat);
      turns->fence = fence_for(own, signal);
      turns.give_turn_to_anyone();
    }
  }
  const long result = try_call(call, call.number, call.arguments);
  if (processes.contains(own)) {
    await_turn(thread);
  } else {
    for (const int process : processes) wait_at(fence_for(process, signal));
    wait_for_doomed(thread);
  }
  return result;
}

/// For a call after which its descriptor may send signals.
long expect_io_signals(Call& call, Channel channel) {
  const long result = call.run_in_kernel();
  if (result != 0 || channel == Channel::file) return result;
  const HeldTurn turns(call.thread);
  turns->tasks.expect_signals_from_changes();
  turns->io_signals = std::max(turns->io_signals, reach_of(channel));
  return 0;
}

}  // namespace

long send_signal_in_turn(Call& call) {
  Thread& thread = call.thread;
  const Sending sending = sending_of(call);
  if (sending.signal <= 0 || sending.signal > signal_count) return call.run_in_kernel();
  const std::set<int> processes = processes_reached(HeldTurn(thread), sending);
  if (contains(unblockable_signals, sending.signal)) return kill_or_stop(call, processes, sending.signal);

  const int own = call.process().identity.virtual_pid;
  std::optional<Seat> first_thread;
  bool continues_any = false;
  {
    const HeldTurn turns(thread);
    for (const int process : processes) {
      const Task* task = turns->tasks.find(process);
      continues_any |= sending.signal == SIGCONT && task != nullptr && task->is_stopped;
      if (sending.signal == SIGCONT) turns->tasks.set_stopped(process, false);
      if (!sending.is_for_thread) turns->tasks.signal_process(process);
    }
    const Task* target = turns->tasks.find(sending.is_for_thread ? virtual_id(sending.target) : own);
    if (target != nullptr && sending.is_for_thread) turns->tasks.signal_task(turns->tasks.seat_of(*target));
    if (target != nullptr && !sending.is_for_thread && processes.contains(own) && target != &turns.own_task()) {
      first_thread = turns->tasks.seat_of(*target);
    }
  }
  if (!first_thread && !continues_any) return try_call(call, call.number, call.arguments);
  const HeldBackSignals held_back(thread);
  const long result = try_call(call, call.number, call.arguments);
  // A process tells its parent that it has been continued only once it runs again.
  constexpr int64_t time_to_wake = 5'000'000;
  if (continues_any) nap(time_to_wake);
  // Natively the first thread would take the signal, and not the sender.
  if (first_thread) step_aside_for(thread, *first_thread);
  return result;
}

long control_in_turn(Call& call) {
  // Anybody may change a folder that is watched.
  if (call.integer(1) == F_NOTIFY) return expect_io_signals(call, Channel::outside);
  const bool asks_for_signals = call.integer(1) == F_SETFL && (call[2] & O_ASYNC) != 0;
  return asks_for_signals ? expect_io_signals(call, channel_of(call.thread, call.integer(0))) : try_to_lock_file(call);
}

long control_device_in_turn(Call& call) {
  const bool asks_for_signals = call.integer(1) == FIOASYNC;
  return asks_for_signals ? expect_io_signals(call, channel_of(call.thread, call.integer(0))) : call.run_in_kernel();
}

long ask_for_notice_in_turn(Call& call) { return expect_io_signals(call, Channel::inside); }

long set_option_in_turn(Call& call) {
  const long result = call.run_in_kernel();
  if (result == 0 && call.integer(0) == PR_SET_PDEATHSIG) {
    const HeldTurn turns(call.thread);
    turns.own_task().death_signal = call[1];
    // An orphan has been adopted since it took its seat.
    turns.own_task().parent_process = virtual_id(static_cast<int>(kernel(SYS_getppid)));
  }
  return result;
}

}  // namespace whittle::engine
