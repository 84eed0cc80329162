#include <asm/prctl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>

#include "engine/runtime/calls/process_end.h"
#include "engine/runtime/calls/system_call.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

[[noreturn]] void refuse_filter(Call& call) {
  refuse(text(call.process().name,
              " filters its own system calls, which would stop the engine's too; turn its sandbox off"));
}

Answer set_architecture_state(Call& call) {
  constexpr int first_shadow_stack_request = 0x3001;
  switch (call.integer(0)) {
    case ARCH_SET_FS:
      Slot<SLOT_FS_BASE>::set(call[1]);
      return std::nullopt;
    case ARCH_GET_GS:
      return write_program(call[1], uint64_t{0});
    case ARCH_SET_GS:
      refuse_gs(call.thread);
    case ARCH_GET_FS:
      return std::nullopt;
    default:
      return call.integer(0) >= first_shadow_stack_request || call.integer(0) == ARCH_SET_CPUID ? Answer(-EINVAL)
                                                                                                : std::nullopt;
  }
}

bool shares_our_memory(int tid) {
  return std::ranges::any_of(processes(), [&](const Process* process) {
    return std::ranges::find(process->threads, tid, &Thread::tid) != process->threads.end();
  });
}

Answer trace(Call& call) {
  if (call[0] == PTRACE_TRACEME) {
    const long result = call.run();
    call.process().traced |= result == 0;
    return result;
  }
  if (call[0] != PTRACE_ATTACH) return std::nullopt;
  // LeakSanitizer stops its own process's threads. None may stop while it holds a lock that the tracer will need.
  const Holding holding(space_lock);
  const Holding holding_heap(heap_lock);
  const long result = kernel(SYS_ptrace, PTRACE_ATTACH, call[1], 0, 0);
  siginfo_t info;
  if (result == 0 && shares_our_memory(call.integer(1)))
    kernel(SYS_waitid, P_PID, call[1], &info, WSTOPPED | WEXITED | WNOWAIT | __WALL, nullptr);
  return result;
}

}  // namespace

void refuse_gs(Thread& thread) {
  refuse(
      text(thread.process->name, " uses the GS segment, where the engine keeps its counters; use --engine cachegrind"));
}

Answer process_call(Call& call) {
  switch (call.number) {
    case SYS_exit:
      exit_thread(call.thread, call.integer(0));
    case SYS_exit_group:
      exit_process(call.thread, call.integer(0));
    case SYS_fork:
      call.arguments = {};
      return clone_call(call, SIGCHLD);
    case SYS_vfork:
      call.arguments = {};
      return clone_call(call, CLONE_VM | CLONE_VFORK | SIGCHLD);
    case SYS_clone:
      return clone_call(call, call[0]);
    case SYS_execve:
    case SYS_execveat:
      return exec_call(call);
    case SYS_clone3:  // Containers refuse it, and the count must not depend on being in one.
    case SYS_rseq:    // The kernel would watch the program's addresses, not their translations.
      return -ENOSYS;
    case SYS_arch_prctl:
      return set_architecture_state(call);
    case SYS_ptrace:
      return trace(call);
    case SYS_seccomp:
      if (call[0] == SECCOMP_SET_MODE_STRICT && call[1] == 0 && call[2] == 0) refuse_filter(call);
      if (call[0] == SECCOMP_SET_MODE_FILTER && call[2] != 0) refuse_filter(call);
      return std::nullopt;
    case SYS_prctl:
      if (call[0] == PR_SET_SECCOMP && (call[1] == SECCOMP_MODE_STRICT || call[2] != 0)) refuse_filter(call);
      if (call[0] == PR_SET_SYSCALL_USER_DISPATCH && call[1] != 0) refuse_filter(call);
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
