#include "engine/runtime/hermetic/process_ids.h"

#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <utility>

#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

// The launcher may or may not lead its group and session, so those have IDs of their own.
constexpr int session_id = 4'999'997;
constexpr int group_id = 4'999'998;
constexpr int launcher_id = 4'999'999;
constexpr int first_id = 5'000'000;

bool is_virtual(int id) { return id >= session_id && id < first_id + run_state->virtual_ids_taken; }

long with_real_ids(Call& call, std::initializer_list<size_t> positions) {
  for (const size_t position : positions) call[position] = real_id(call.integer(position));
  return perform(call);
}

long as_virtual(long result) { return failed(result) ? result : virtual_id(static_cast<int>(result)); }
long as_virtual(long result, int outer_id) { return result == real_id(outer_id) ? outer_id : as_virtual(result); }

/// Adds an ended child's time to its parent's, and shows it in place of the real usage.
void collect_usage(Call& call, int child, bool reaped, Address usage_at) {
  const int64_t time = is_virtual(child) ? task_of(child).cpu_nanoseconds + task_of(child).children_nanoseconds : 0;
  if (reaped) task_of(call.process().hermetic.id).children_nanoseconds += time;
  if (usage_at != 0) write_program(usage_at, virtual_usage(time));
}

long wait_for_child(Call& call) {
  const long child = as_virtual(with_real_ids(call, {0}));
  const int status = read_program<int>(call[1]).value_or(0);
  if (child > 0) collect_usage(call, static_cast<int>(child), WIFEXITED(status) || WIFSIGNALED(status), call[3]);
  return child;
}

long wait_for_id(Call& call) {
  const long result = call[0] == P_PID || call[0] == P_PGID ? with_real_ids(call, {1}) : perform(call);
  if (result != 0) return result;
  edit_program<siginfo_t>(call[2], [&](siginfo_t& info) {
    show_virtual_sender(info);
    collect_usage(call, info.si_pid, (call[3] & WNOWAIT) == 0 && info.si_code <= CLD_DUMPED, call[4]);
  });
  return 0;
}

Answer terminal_group(Call& call) {
  if (call.integer(1) == TIOCSPGRP) {
    const int group = real_id(read_program<int>(call[2]).value_or(0));
    call[2] = as_word(&group);
    return perform(call);
  }
  if (call.integer(1) != TIOCGPGRP) return std::nullopt;
  const long result = perform(call);
  if (result == 0)
    edit_program<int>(call[2], [](int& group) { group = static_cast<int>(as_virtual(group, group_id)); });
  return result;
}

/// For a call that leaves a `Value` with an ID in it at `place`.
template <typename Value>
long showing_virtual_id(Call& call, Address place, pid_t Value::* id) {
  const long result = perform(call);
  if (result == 0) edit_program<Value>(place, [&](Value& value) { value.*id = virtual_id(value.*id); });
  return result;
}

long with_real_owner_of_capabilities(Call& call) {
  using Header = __user_cap_header_struct;
  const Address place = call[0];
  std::optional<Header> header = read_program<Header>(place);
  if (!header) return perform(call);
  const int id = std::exchange(header->pid, real_id(header->pid));
  call[0] = as_word(&*header);
  const long result = perform(call);
  write_program(place, Header{header->version, id});
  return result;
}

}  // namespace

int pair_first_ids() {
  task_of(session_id).real_id = static_cast<int>(kernel(SYS_getsid, 0));
  task_of(group_id).real_id = static_cast<int>(kernel(SYS_getpgrp));
  pair_ids(launcher_id, static_cast<int>(kernel(SYS_getppid)));
  const int id = new_virtual_id();
  pair_ids(id, static_cast<int>(kernel(SYS_getpid)));
  return id;
}

int new_virtual_id() {
  const int id = first_id + run_state->virtual_ids_taken++;
  if (static_cast<size_t>(id - session_id) >= RunState::max_virtual_ids) {
    refuse("the command started four million threads and processes, the most that --hermetic numbers");
  }
  return id;
}

void pair_ids(int virtual_id, int real_id) {
  task_of(virtual_id).real_id = real_id;
  run_state->virtual_ids[real_id] = virtual_id;
}

RunState::Task& task_of(int virtual_id) { return run_state->tasks[virtual_id - session_id]; }

int real_id(int id) {
  if (id < 0) return id == INT32_MIN ? id : -real_id(-id);
  return id >= session_id && is_virtual(id) && task_of(id).real_id != 0 ? task_of(id).real_id : id;
}

int virtual_id(int id) {
  if (id < 0) return -virtual_id(-id);
  return static_cast<size_t>(id) < RunState::max_real_ids && run_state->virtual_ids[id] != 0
             ? run_state->virtual_ids[id]
             : id;
}

void show_virtual_sender(siginfo_t& info) {
  const bool from_child = info.si_signo == SIGCHLD && info.si_code > 0;
  if (from_child) info.si_utime = info.si_stime = 0;
  if (from_child || info.si_code == SI_USER || info.si_code == SI_TKILL) info.si_pid = virtual_id(info.si_pid);
}

Answer process_id_call(Call& call) {
  switch (call.number) {
    case SYS_getpid:
      return call.process().hermetic.id;
    case SYS_gettid:
      return call.thread.hermetic.id;
    case SYS_set_tid_address:
    case SYS_getppid:
    case SYS_setsid:
      return as_virtual(perform(call));
    case SYS_getpgrp:
    case SYS_getpgid:
      return as_virtual(with_real_ids(call, {0}), group_id);
    case SYS_getsid:
      return as_virtual(with_real_ids(call, {0}), session_id);
    case SYS_kill:
    case SYS_tkill:
    case SYS_rt_sigqueueinfo:
    case SYS_pidfd_open:
    case SYS_prlimit64:
    case SYS_get_robust_list:
    case SYS_process_vm_readv:
    case SYS_process_vm_writev:
    case SYS_sched_setparam:
    case SYS_sched_getparam:
    case SYS_sched_setscheduler:
    case SYS_sched_getscheduler:
    case SYS_sched_setattr:
    case SYS_sched_getattr:
    case SYS_sched_rr_get_interval:
      return with_real_ids(call, {0});
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
    case SYS_setpgid:
    case SYS_kcmp:
      return with_real_ids(call, {0, 1});
    case SYS_ptrace:
    case SYS_getpriority:
    case SYS_setpriority:
    case SYS_ioprio_get:
    case SYS_ioprio_set:
      return with_real_ids(call, {1});
    case SYS_wait4:
      return wait_for_child(call);
    case SYS_waitid:
      return wait_for_id(call);
    case SYS_ioctl:
      return terminal_group(call);
    case SYS_capget:
    case SYS_capset:
      return with_real_owner_of_capabilities(call);
    case SYS_getsockopt:
      if (call.integer(1) != SOL_SOCKET || call.integer(2) != SO_PEERCRED) return std::nullopt;
      return showing_virtual_id(call, call[3], &ucred::pid);
    case SYS_fcntl:
      if (call.integer(1) == F_GETLK) return showing_virtual_id(call, call[2], &flock::l_pid);
      if (call.integer(1) == F_GETOWN) return as_virtual(perform(call));
      return call.integer(1) == F_SETOWN ? Answer(with_real_ids(call, {2})) : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
