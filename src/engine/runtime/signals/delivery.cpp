#include "engine/runtime/signals/delivery.h"

#include <linux/audit.h>

#include <utility>

#include "engine/runtime/metering/varying_inputs.h"
#include "engine/runtime/schedule/timers.h"
#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/signals/frames.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

siginfo_t made_by_kernel(int signal, int code, Address address = Address::null) {
  siginfo_t info{.si_signo = signal, .si_code = code};
  info.si_addr = pointer_to(address);
  return info;
}

/// For a fault that the runtime has found by itself, and of which the kernel knows nothing.
void raise_fault(Thread& thread, const Signal& fault) {
  const ProcessIdentity& process = thread.process().identity;
  if (process.traced) {
    // A debugger hears of a fault before any handler does. The runtime's own handler passes over this signal.
    siginfo_t for_debugger{.si_signo = fault.info.si_signo, .si_code = poke_code};
    kernel(SYS_rt_tgsigqueueinfo, process.pid, thread.identity.tid, for_debugger.si_signo, &for_debugger);
  }
  thread.signals.arrived.fault = fault;
  thread.attention.reasons |= Attention::signal_arrived;
}

std::string_view signal_name(int signal) {
  static constexpr std::array<std::string_view, 32> names = {
      "real-time signal", "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",
      "SIGFPE",           "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM",
      "SIGSTKFLT",        "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",
      "SIGXCPU",          "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS"};
  return names[static_cast<size_t>(signal) < names.size() ? signal : 0];
}

/// Returns the signal's action, and resets it if the program asked for that.
SignalAction take_action(Thread& thread, int signal) {
  const LockedSpace space;
  SignalAction& current = thread.process().actions[signal];
  const SignalAction action = current;
  if ((action.flags & SA_RESETHAND) != 0 && action.has_handler()) {
    current.handler = SignalAction::default_action;
    install_action(signal, current);
  }
  return action;
}

FatalSignal deliver_fault(Thread& thread, const Signal& fault);

FatalSignal run_handler(Thread& thread, const Signal& signal, const SignalAction& action) {
  ThreadSignals& signals = thread.signals;
  const int number = signal.info.si_signo;
  if (!enter_handler(thread, signal, action)) {
    return number == SIGSEGV ? SIGSEGV : deliver_fault(thread, {made_by_kernel(SIGSEGV, SI_KERNEL)});
  }
  const SignalSet itself = (action.flags & SA_NODEFER) != 0 ? 0 : signal_bit(number);
  signals.mask = signals.waiting_mask.value_or(signals.mask) | action.mask | itself;
  signals.waiting_mask.reset();
  return std::nullopt;
}

/// A fault can be neither ignored nor blocked.
FatalSignal deliver_fault(Thread& thread, const Signal& fault) {
  const int number = fault.info.si_signo;
  const SignalAction action = take_action(thread, number);
  if (!action.has_handler() || contains(thread.signals.mask, number)) return number;
  return run_handler(thread, fault, action);
}

FatalSignal take_default_action(Thread& thread, int signal) {
  if (contains(ignored_by_default, signal)) return std::nullopt;
  if (!contains(stopping_by_default, signal)) return signal;
  kernel(SYS_tgkill, thread.process().identity.pid, thread.identity.tid, signal);
  return std::nullopt;
}

FatalSignal deliver_sent(Thread& thread, siginfo_t info) {
  const ProcessIdentity& process = thread.process().identity;
  const int number = info.si_signo;
  if (contains(thread.signals.waiting_mask.value_or(thread.signals.mask), number)) {
    // A handler that was entered just now blocks it, so it goes back to the kernel until that changes.
    set_program_mask(thread, thread.signals.mask);
    kernel(SYS_rt_tgsigqueueinfo, process.pid, thread.identity.tid, number, &info);
    return std::nullopt;
  }
  const SignalAction action = take_action(thread, number);
  if (action.handler == SignalAction::ignore) return std::nullopt;
  if (action.handler == SignalAction::default_action) return take_default_action(thread, number);

  const bool is_from_itself = (info.si_code == SI_TKILL || info.si_code == SI_USER) && info.si_pid == process.pid &&
                              process.threads_started == 1;
  if (!is_from_itself) note_varying_input(thread, InputKind::signal, signal_name(number));
  note_if_from_outside(thread, info);
  if (settings().hermetic) {
    show_virtual_sender(info);
    note_timer_signal(thread, info);
  }
  return run_handler(thread, {info}, action);
}

}  // namespace

FatalSignal deliver_signals(Thread& thread) {
  if (!thread.attention.clear(Attention::signal_arrived)) return std::nullopt;
  ArrivedSignals& arrived = thread.signals.arrived;
  if (std::optional<Signal> fault = std::exchange(arrived.fault, std::nullopt)) {
    // For some faults the kernel gives the instruction's address, which must be the program's.
    if (fault->info.si_signo != SIGSEGV && published_code().layout.has_code_at(address_of(fault->info.si_addr))) {
      fault->info.si_addr = pointer_to(thread.position.pc);
    }
    if (const FatalSignal fatal = deliver_fault(thread, *fault)) return fatal;
  }
  for (; arrived.delivered != arrived.queued; ++arrived.delivered) {
    const siginfo_t& info = arrived.queue[arrived.delivered % arrived.queue.size()];
    if (const FatalSignal fatal = deliver_sent(thread, info)) return fatal;
  }
  thread.signals.waiting_mask.reset();
  set_program_mask(thread, thread.signals.mask);
  return std::nullopt;
}

void raise_fetch_fault(Thread& thread, Address address) {
  constexpr uint64_t page_fault_trap = 14;
  constexpr uint64_t fetch_by_user = 0x14;
  constexpr uint64_t page_is_present = 1;
  const bool is_mapped = LockedSpace()->memory.find(address) != nullptr;
  raise_fault(thread, {.info = made_by_kernel(SIGSEGV, is_mapped ? SEGV_ACCERR : SEGV_MAPERR, address),
                       .trap_number = page_fault_trap,
                       .error_code = fetch_by_user | (is_mapped ? page_is_present : 0),
                       .fault_address = address});
}

void raise_invalid_opcode(Thread& thread) {
  constexpr uint64_t invalid_opcode_trap = 6;
  raise_fault(thread, {made_by_kernel(SIGILL, ILL_ILLOPN, thread.position.pc), invalid_opcode_trap});
}

void raise_bad_frame(Thread& thread) { raise_fault(thread, {made_by_kernel(SIGSEGV, SI_KERNEL)}); }

void raise_filtered_call(Thread& thread, long number, int data) {
  constexpr int by_seccomp = 1;
  siginfo_t info = made_by_kernel(SIGSYS, by_seccomp, thread.position.pc);
  info.si_errno = data;
  info.si_syscall = static_cast<int>(number);
  info.si_arch = AUDIT_ARCH_X86_64;
  thread.signals.arrived.fault = {info};
  thread.attention.reasons |= Attention::signal_arrived;
}

}  // namespace whittle::engine
