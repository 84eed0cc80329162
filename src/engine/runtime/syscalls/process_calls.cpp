#include "engine/runtime/syscalls/process_calls.h"

#include <asm/prctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>

#include "engine/runtime/lifecycle/clone.h"
#include "engine/runtime/lifecycle/exec.h"
#include "engine/runtime/lifecycle/exit.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/filter_calls.h"

namespace whittle::engine {
namespace {

bool shares_our_memory(int tid) {
  return std::ranges::any_of(LockedSpace()->tasks.threads(),
                             [tid](const Thread* thread) { return thread->identity.tid == tid; });
}

/// LeakSanitizer stops its own process's threads in this way. None may stop while it holds a lock that the tracer will
/// need. The wait for that is the kernel's alone: a thread stops even while it waits for one of these locks.
long attach_to(int tid) {
  const bool is_ours = shares_our_memory(tid);
  const AllLocks locks;
  const long result = kernel(SYS_ptrace, PTRACE_ATTACH, tid, 0, 0);
  siginfo_t info;
  if (result == 0 && is_ours) kernel(SYS_waitid, P_PID, tid, &info, WSTOPPED | WEXITED | WNOWAIT | __WALL, nullptr);
  return result;
}

}  // namespace

long call_clone(Call& call) {
  return clone_task(call.thread, {call[0], call.address(1), call.address(2), call.address(3), call[4]});
}
long call_fork(Call& call) { return clone_task(call.thread, {.flags = SIGCHLD}); }
long call_vfork(Call& call) { return clone_task(call.thread, {.flags = CLONE_VM | CLONE_VFORK | SIGCHLD}); }

long call_execve(Call& call) {
  return exec_program(call.thread, {.given_path = Address{call.given[0]},
                                    .path = call.address(0),
                                    .arguments = call.address(1),
                                    .environment = call.address(2)});
}

long call_execveat(Call& call) {
  return exec_program(call.thread, {.directory = call.integer(0),
                                    .given_path = Address{call.given[1]},
                                    .path = call.address(1),
                                    .arguments = call.address(2),
                                    .environment = call.address(3),
                                    .flags = call.integer(4)});
}

long call_exit(Call& call) { exit_thread(call.thread, call.integer(0)); }
long call_exit_group(Call& call) { exit_process(call.thread, call.integer(0)); }

long set_architecture_state(Call& call) {
  // From here on they ask for AMX, another vDSO, tagged addresses or shadow stacks.
  constexpr int first_request_for_extension = 0x1021;
  const int request = call.integer(0);
  if (request == ARCH_SET_GS) refuse_gs(call.thread);
  if (request == ARCH_GET_GS) return write_program(call.address(1), uint64_t{0});
  if (request == ARCH_SET_CPUID || request >= first_request_for_extension) return -EINVAL;
  const long result = call.run();
  if (request == ARCH_SET_FS && result == 0) Slot<SLOT_FS_BASE>::set(call[1]);
  return result;
}

long trace_task(Call& call) {
  if (call[0] == PTRACE_ATTACH) return attach_to(call.integer(1));
  const long result = call.run();
  if (call[0] == PTRACE_TRACEME && result == 0) call.process().identity.traced = true;
  return result;
}

long control_process(Call& call) {
  const int option = call.integer(0);
  if (option == PR_SET_SECCOMP) return filter_calls_by_prctl(call);
  if (option == PR_SET_SYSCALL_USER_DISPATCH && call[1] != 0) {
    refuse(text(call.process().identity.name,
                " has the kernel hand it its own system calls, as Wine does, and would "
                "get the engine's too; measure it with `whittle time`"));
  }
  if (option == PR_SET_PTRACER && settings().hermetic && call.integer(1) > 0) call[1] = real_id(call.integer(1));
  return call.run();
}

long restrict_files(Call& call) {
  const long result = call.run();
  if (result == 0) call.process().identity.restricts_files = true;
  return result;
}

void refuse_gs(Thread& thread) {
  refuse(text(thread.process().identity.name,
              " uses the GS segment, where the engine keeps its counters; use --engine cachegrind"));
}

}  // namespace whittle::engine
