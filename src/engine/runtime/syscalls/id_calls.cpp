#include "engine/runtime/syscalls/id_calls.h"

#include <linux/capability.h>
#include <linux/ioprio.h>
#include <linux/nsfs.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

long as_virtual(long result, int (*change)(int) = virtual_id) {
  return failed(result) ? result : change(static_cast<int>(result));
}

/// A negative owner of a descriptor is a group.
int virtual_owner(int id) { return id < 0 ? -virtual_group_id(-id) : virtual_id(id); }

/// Adds an ended child's time to its parent's, and shows that in place of the real usage.
void collect_usage(Call& call, int child, bool is_reaped, Address usage_at) {
  const int64_t time = is_virtual_id(child) ? task_of(child).cpu_nanoseconds + task_of(child).children_nanoseconds : 0;
  if (is_reaped) task_of(call.process().identity.virtual_pid).children_nanoseconds += time;
  write_program_if_wanted(usage_at, virtual_usage(time));
}

/// For a call that leaves a `Value` with IDs in it at `place`.
template <typename Value, typename... Members>
long run_and_show_ids(Call& call, Address place, Members Value::*... ids) {
  const long result = call.run();
  if (failed(result)) return result;
  edit_program<Value>(place, [&](Value& content) { ((content.*ids = virtual_id(content.*ids)), ...); });
  return result;
}

/// For an `ioctl` whose argument points at an ID, which it writes.
long run_and_show_lone_id(Call& call, int (*change)(int)) {
  const long result = call.run();
  if (result == 0) edit_program<int>(call.address(2), [&](int& id) { id = change(id); });
  return result;
}

/// The same, for one that it reads.
long run_with_lone_id(Call& call) {
  const std::optional<int> given = read_program<int>(call.address(2));
  const int id = real_id(given.value_or(0));
  if (given) call[2] = as_word(&id);
  return call.run();
}

long set_owner(Call& call) {
  std::optional<f_owner_ex> owner = read_program<f_owner_ex>(call.address(2));
  if (owner) {
    owner->pid = real_id(owner->pid);
    call[2] = as_word(&*owner);
  }
  return call.run();
}

long get_owner(Call& call) {
  const long result = call.run();
  if (result != 0) return result;
  edit_program<f_owner_ex>(call.address(2), [](f_owner_ex& owner) {
    owner.pid = owner.type == F_OWNER_PGRP ? virtual_group_id(owner.pid) : virtual_id(owner.pid);
  });
  return 0;
}

/// PIDFD_GET_INFO, whose structure grows from release to release.
bool asks_about_process(uint32_t request) {
  return (request & ~IOCSIZE_MASK) == _IOC(_IOC_READ | _IOC_WRITE, 0xff, 11, 0);
}

/// How that structure starts.
struct ProcessInfo {
  uint64_t mask;
  uint64_t control_group;
  int thread;
  int process;
  int parent;
};

/// NS_GET_PID_FROM_PIDNS and the three like it, which take an ID and give one.
bool converts_id(uint32_t request) { return request >= _IOR(NSIO, 6, int) && request <= _IOR(NSIO, 9, int); }

/// The second argument is a user's ID, and no task's, where the first is `means_user`.
long run_for_task_or_user(Call& call, int means_user) {
  if (call.integer(0) == means_user) call[1] = call.given[1];
  return call.run();
}

}  // namespace

long get_process_id(Call& call) { return call.process().identity.virtual_pid; }
long get_thread_id(Call& call) { return call.thread.identity.virtual_tid; }
long get_group_id(Call& call) { return as_virtual(call.run(), virtual_group_id); }
long get_session_id(Call& call) { return as_virtual(call.run(), virtual_session_id); }

long wait_for_child(Call& call) {
  const long child = as_virtual(call.run());
  if (child <= 0) return child;
  const int status = read_program<int>(call.address(1)).value_or(0);
  collect_usage(call, static_cast<int>(child), WIFEXITED(status) || WIFSIGNALED(status), call.address(3));
  return child;
}

long wait_for_id(Call& call) {
  // The runtime needs to know which child it was, even if the program does not.
  siginfo_t unwanted{};
  if (call[2] == 0) call[2] = as_word(&unwanted);
  const long result = call.run();
  if (result != 0) return result;
  edit_program<siginfo_t>(call.address(2), [&](siginfo_t& info) {
    show_virtual_sender(info);
    const bool is_reaped = (call[3] & WNOWAIT) == 0 && info.si_code <= CLD_DUMPED;
    collect_usage(call, info.si_pid, is_reaped, call.address(4));
  });
  return 0;
}

long use_priority(Call& call) { return run_for_task_or_user(call, PRIO_USER); }
long use_io_priority(Call& call) { return run_for_task_or_user(call, IOPRIO_WHO_USER); }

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
  return asks_for_peer ? run_and_show_ids(call, call.address(3), &ucred::pid) : call.run();
}

long control_shared_memory(Call& call) {
  const int command = call.integer(1);
  if (command != IPC_STAT && command != SHM_STAT && command != SHM_STAT_ANY) return call.run();
  return run_and_show_ids(call, call.address(2), &shmid_ds::shm_cpid, &shmid_ds::shm_lpid);
}

long control_message_queue(Call& call) {
  const int command = call.integer(1);
  if (command != IPC_STAT && command != MSG_STAT && command != MSG_STAT_ANY) return call.run();
  return run_and_show_ids(call, call.address(2), &msqid_ds::msg_lspid, &msqid_ds::msg_lrpid);
}

long control_semaphores(Call& call) { return call.integer(2) == GETPID ? as_virtual(call.run()) : call.run(); }

long control_ids_of_descriptor(Call& call) {
  switch (call.integer(1)) {
    case F_GETLK:
    case F_OFD_GETLK:
      return run_and_show_ids(call, call.address(2), &flock::l_pid);
    case F_GETOWN:
      return as_virtual(call.run(), virtual_owner);
    case F_GETOWN_EX:
      return get_owner(call);
    case F_SETOWN:
      call[2] = real_id(call.integer(2));
      return call.run();
    case F_SETOWN_EX:
      return set_owner(call);
    default:
      return call.run();
  }
}

long control_ids_of_device(Call& call) {
  const auto request = static_cast<uint32_t>(call[1]);
  if (asks_about_process(request)) {
    return run_and_show_ids(call, call.address(2), &ProcessInfo::thread, &ProcessInfo::process, &ProcessInfo::parent);
  }
  if (converts_id(request)) {
    call[2] = real_id(call.integer(2));
    return as_virtual(call.run());
  }
  switch (request) {
    case TIOCSPGRP:
    case FIOSETOWN:
    case SIOCSPGRP:
      return run_with_lone_id(call);
    case TIOCGPGRP:
      return run_and_show_lone_id(call, virtual_group_id);
    case TIOCGSID:
      return run_and_show_lone_id(call, virtual_session_id);
    case FIOGETOWN:
    case SIOCGPGRP:
      return run_and_show_lone_id(call, virtual_owner);
    default:
      return call.run();
  }
}

}  // namespace whittle::engine
