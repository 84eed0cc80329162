#pragma once

// Virtual IDs count up from above the highest that Linux gives, so a number is always known for one kind or the other.
// An ID from outside the run passes through unchanged.

#include <csignal>

#include "engine/runtime/run_state.h"

namespace whittle::engine {

/// Pairs the launcher, its group and session, and this process; returns the last one's.
int pair_first_ids();
int new_virtual_id();
void pair_ids(int virtual_id, int real_id);
RunState::Task& task_of(int virtual_id);

/// Both keep the sign, which makes an ID a group's.
int real_id(int id);
int virtual_id(int id);

void show_virtual_sender(siginfo_t& info);

}  // namespace whittle::engine
