#include "engine/runtime/syscalls/id_calls.h"

#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

long as_virtual(long result) { return failed(result) ? result : virtual_id(static_cast<int>(result)); }

/// For the ID of a group or a session, where the launcher's has the virtual ID `launchers`.
long as_virtual(long result, int launchers) { return result == real_id(launchers) ? launchers : as_virtual(result); }

/// Adds an ended child's time to its parent's, and shows that in place of the real usage.
void collect_usage(Call& call, int child, bool is_reaped, Address usage_at) {
  const int64_t time = is_virtual_id(child) ? task_of(child).cpu_nanoseconds + task_of(child).children_nanoseconds : 0;
  if (is_reaped) task_of(call.process().identity.virtual_pid).children_nanoseconds += time;
  write_program_if_wanted(usage_at, virtual_usage(time));
}

/// For a call that leaves a `Value` with an ID in it at `place`.
template <typename Value>
long run_and_show_id(Call& call, Address place, pid_t Value::* id) {
  const long result = call.run();
  if (result == 0) edit_program<Value>(place, [&](Value& content) { content.*id = virtual_id(content.*id); });
  return result;
}

}  // namespace

long get_process_id(Call& call) { return call.process().identity.virtual_pid; }
long get_thread_id(Call& call) { return call.thread.identity.virtual_tid; }
long get_group_id(Call& call) { return as_virtual(call.run(), launchers_group_id); }
long get_session_id(Call& call) { return as_virtual(call.run(), launchers_session_id); }

long wait_for_child(Call& call) {
  const long child = as_virtual(call.run());
  if (child <= 0) return child;
  const int status = read_program<int>(call.address(1)).value_or(0);
  collect_usage(call, static_cast<int>(child), WIFEXITED(status) || WIFSIGNALED(status), call.address(3));
  return child;
}

long wait_for_id(Call& call) {
  const long result = call.run();
  if (result != 0) return result;
  edit_program<siginfo_t>(call.address(2), [&](siginfo_t& info) {
    show_virtual_sender(info);
    const bool is_reaped = (call[3] & WNOWAIT) == 0 && info.si_code <= CLD_DUMPED;
    collect_usage(call, info.si_pid, is_reaped, call.address(4));
  });
  return 0;
}

// The kernel gets a copy of the header, and may write its preferred version into that.
long use_capabilities(Call& call) {
  const Address place = call.address(0);
  std::optional<__user_cap_header_struct> header = read_program<__user_cap_header_struct>(place);
  if (!header) return call.run();
  const int given_id = header->pid;
  header->pid = real_id(given_id);
  call[0] = as_word(&*header);
  const long result = call.run();
  header->pid = given_id;
  write_program(place, *header);
  return result;
}

long get_socket_option(Call& call) {
  const bool asks_for_peer = call.integer(1) == SOL_SOCKET && call.integer(2) == SO_PEERCRED;
  return asks_for_peer ? run_and_show_id(call, call.address(3), &ucred::pid) : call.run();
}

long control_ids_of_descriptor(Call& call) {
  const int command = call.integer(1);
  if (command == F_GETLK) return run_and_show_id(call, call.address(2), &flock::l_pid);
  if (command == F_GETOWN) return as_virtual(call.run());
  if (command == F_SETOWN) call[2] = real_id(call.integer(2));
  return call.run();
}

long control_ids_of_terminal(Call& call) {
  if (call.integer(1) == TIOCSPGRP) {
    const int group = real_id(read_program<int>(call.address(2)).value_or(0));
    call[2] = as_word(&group);
    return call.run();
  }
  const long result = call.run();
  if (call.integer(1) == TIOCGPGRP && result == 0) {
    edit_program<int>(call.address(2),
                      [](int& group) { group = static_cast<int>(as_virtual(group, launchers_group_id)); });
  }
  return result;
}

}  // namespace whittle::engine
