#include "engine/runtime/schedule/virtual_ids.h"

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

constexpr int launchers_session_id = 4'999'997;
constexpr int launchers_group_id = 4'999'998;
constexpr int lowest_id = launchers_session_id;
constexpr int launcher_id = 4'999'999;
constexpr int first_id = 5'000'000;
/// The kernel's own come this high only after tens of thousands of objects have had one place in its table.
constexpr int first_ipc_id = 2'140'000'000;

}  // namespace

int pair_first_ids() {
  task_of(launchers_session_id).real_id = static_cast<int>(kernel(SYS_getsid, 0));
  task_of(launchers_group_id).real_id = static_cast<int>(kernel(SYS_getpgrp));
  pair_ids(launcher_id, static_cast<int>(kernel(SYS_getppid)));
  const int id = new_virtual_id();
  pair_ids(id, static_cast<int>(kernel(SYS_getpid)));
  return id;
}

int new_virtual_id() {
  const int id = first_id + run_state->virtual_ids_taken++;
  if (static_cast<size_t>(id - lowest_id) >= RunState::max_virtual_ids) {
    refuse("the command started four million threads and processes, the most that --hermetic numbers");
  }
  return id;
}

void pair_ids(int virtual_id, int real_id) {
  task_of(virtual_id).real_id = real_id;
  run_state->virtual_ids[real_id] = virtual_id;
}

bool is_virtual_id(int id) { return id >= lowest_id && id < first_id + run_state->virtual_ids_taken; }

bool is_hosted_id(int id) { return id >= first_id && is_virtual_id(id); }

RunState::Task& task_of(int virtual_id) { return run_state->tasks[virtual_id - lowest_id]; }

int real_id(int id) {
  if (id < 0) return id == INT32_MIN ? id : -real_id(-id);
  return is_virtual_id(id) && task_of(id).real_id != 0 ? task_of(id).real_id : id;
}

int virtual_id(int id) {
  if (id < 0) return id == INT32_MIN ? id : -virtual_id(-id);
  const bool is_paired = static_cast<size_t>(id) < RunState::max_real_ids && run_state->virtual_ids[id] != 0;
  return is_paired ? run_state->virtual_ids[id] : id;
}

int virtual_group_id(int id) { return id == real_id(launchers_group_id) ? launchers_group_id : virtual_id(id); }
int virtual_session_id(int id) { return id == real_id(launchers_session_id) ? launchers_session_id : virtual_id(id); }

int real_clock(int clock) {
  return is_clock_of_task(clock) ? (~real_id(task_of_clock(clock)) << 3) | (clock & 7) : clock;
}

int virtual_ipc_id(long maker, int real) {
  SharedTurns& shared = run_state->turns;
  const IpcObject object{static_cast<int32_t>(maker), real};
  const std::span known = std::span(shared.ipc_objects).first(shared.ipc_object_count);
  const size_t index = std::ranges::find(known, object) - known.begin();
  if (index == shared.ipc_objects.size())
    refuse("the command has made over 65,000 System V objects; use --schedule free");
  if (index == known.size()) shared.ipc_objects[shared.ipc_object_count++] = object;
  return first_ipc_id + static_cast<int>(index);
}

int real_ipc_id(int id) {
  const SharedTurns& shared = run_state->turns;
  const auto index = static_cast<uint64_t>(int64_t{id} - first_ipc_id);
  return index < shared.ipc_object_count ? shared.ipc_objects[index].real_id : id;
}

void show_virtual_sender(siginfo_t& info) {
  const bool from_child = info.si_signo == SIGCHLD && info.si_code > 0;
  if (from_child) {
    info.si_utime = 0;
    info.si_stime = 0;
  }
  const bool has_sender = info.si_code == SI_USER || info.si_code == SI_TKILL || info.si_code == SI_MESGQ;
  if (from_child || has_sender) info.si_pid = virtual_id(info.si_pid);
}

}  // namespace whittle::engine
