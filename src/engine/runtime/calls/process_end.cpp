#include "engine/runtime/calls/process_end.h"

#include <sys/prctl.h>

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/glue.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/signals/signals.h"
#include "engine/runtime/simulate/simulation.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {
namespace {

void settle_thread(Thread& thread) {
  if (thread.simulation != nullptr) thread.simulation->catch_up(thread);
  if (arena::settings().hermetic) charge_virtual_time(thread);
  std::array<char, 16> name{};
  if (&thread == &this_thread()) {
    kernel(SYS_prctl, PR_GET_NAME, name.data());
  } else {
    const long file = kernel(SYS_open, text("/proc/self/task/", thread.tid, "/comm").c_str(), O_RDONLY | O_CLOEXEC);
    const long size = kernel(SYS_read, file, name.data(), name.size());
    kernel(SYS_close, file);
    if (size <= 0) return;
    name[size - 1] = '\0';
  }
  const Holding holding(space_lock);
  if (!thread.name.starts_with(name.data())) name_thread(thread, name.data());
}

/// Whatever is left in this address space after the process has gone belongs to another that shares it.
void leave_space(Thread& thread) {
  const Holding holding(space_lock);
  if (thread.freed_by_parent) return;
  if (processes().size() == 1) {
    arena::space().state = protocol::SpaceHeader::finished;
    // The launcher sees its own child end, and would only be woken twice.
    if (kernel(SYS_getppid) != arena::header().launcher_pid) arena::ring_doorbell();
    return;
  }
  for (Thread* each : std::vector(thread.process->threads)) remove_thread(*each);
}

}  // namespace

void settle_process(Thread& thread) {
  stop_others(thread);
  for (Thread* each : thread.process->threads) settle_thread(*each);
  const Holding holding(space_lock);
  address_space.check_files();
}

void exit_thread(Thread& thread, long status) {
  settle_thread(thread);
  block_all_signals();
  for (bool done = false; !done;) {
    wait_while_stopped(thread);
    space_lock.lock();
    const bool is_last = thread.process->threads.size() == 1;
    done = (thread.attention & Thread::must_stop) == 0;
    if (done && is_last) address_space.check_files();
    if (done && !is_last) remove_thread(thread);
    space_lock.unlock();
    if (done && is_last) leave_space(thread);
  }
  whittle_exit_thread(status, SYS_exit, &thread.gone);
}

void exit_process(Thread& thread, long status) {
  settle_process(thread);
  block_all_signals();
  leave_space(thread);
  whittle_exit_thread(status, SYS_exit_group, &thread.gone);
}

void die_of_signal(Thread& thread, int signal) {
  settle_process(thread);
  const int pid = thread.process->pid;
  const SignalAction by_default;
  const SignalSet others = ~signal_bit(signal);
  kernel(SYS_rt_sigaction, signal, &by_default, nullptr, sizeof others);
  block_all_signals();
  leave_space(thread);
  kernel(SYS_tgkill, pid, thread.tid, signal);
  kernel(SYS_rt_sigprocmask, SIG_SETMASK, &others, nullptr, sizeof others);
  // The first process of a PID namespace ignores its own signals.
  whittle_exit_thread(128 + signal, SYS_exit_group, &thread.gone);
}

void take_default_action(Thread& thread, int signal) {
  if (signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT) return;
  if (signal != SIGTSTP && signal != SIGTTIN && signal != SIGTTOU) die_of_signal(thread, signal);
  kernel(SYS_tgkill, thread.process->pid, thread.tid, signal);
}

}  // namespace whittle::engine
