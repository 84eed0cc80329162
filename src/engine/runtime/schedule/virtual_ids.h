#pragma once

// The process and thread IDs of a hermetic run. They count up from above the highest that Linux gives, so a number is
// always known for one kind or the other. An ID from outside the run passes through unchanged.

#include <csignal>

#include "engine/runtime/arena/run_state.h"

namespace whittle::engine {

/// Pairs the IDs of the launcher, its group and session, and this process. Returns this process's.
int pair_first_ids();
int new_virtual_id();
void pair_ids(int virtual_id, int real_id);

bool is_virtual_id(int id);
/// Unlike the launcher, its group and its session.
bool is_hosted_id(int id);
RunState::Task& task_of(int virtual_id);

/// These two translations keep the sign, since a negative ID names a process group.
int real_id(int id);
int virtual_id(int id);
/// The launcher may or may not lead its group and its session, so those have IDs of their own.
int virtual_group_id(int id);
int virtual_session_id(int id);

/// The clock of a task's CPU time has a negative number, which holds the task's ID.
constexpr bool is_clock_of_task(int clock) { return clock < 0 && (clock & 3) != 3; }
constexpr int task_of_clock(int clock) { return ~(clock >> 3); }
int real_clock(int clock);

/// For the holder of the turn. `maker` is the call that gave the ID, since each kind of System V object has its own.
int virtual_ipc_id(long maker, int real);
int real_ipc_id(int id);

void show_virtual_sender(siginfo_t& info);

}  // namespace whittle::engine
