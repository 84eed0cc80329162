// Signal frames, as the kernel would build and read them.

#include <ucontext.h>

#include <algorithm>
#include <utility>

#include "engine/runtime/calls/process_end.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/varying_inputs.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/placed_fragments.h"
#include "engine/runtime/signals/signals.h"
#include "engine/runtime/signals/vector_state.h"
#include "engine/runtime/simulate/simulation.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;

struct Context {
  uint64_t flags;
  Address link;
  AlternateStack stack;
  std::array<uint64_t, NGREG> registers;
  Address vector_state;
  std::array<uint64_t, 8> reserved;
  SignalSet mask;
};

struct Frame {
  Address return_address;
  Context context;
  siginfo_t info;
};

/// For each of the context's first registers, which it is.
constexpr std::array context_order = {r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp};
constexpr uint64_t restorable_flags = 0x4'0cd5;  // The status flags, DF and AC.
constexpr uint64_t direction_flag = 0x400;
constexpr Address red_zone_bytes = 128;

Signal made_by_kernel(int signal, int code, Address address) {
  Signal result{{.si_signo = signal, .si_code = code}};
  result.info.si_addr = reinterpret_cast<void*>(address);
  return result;
}

Context describe_context(Thread& thread, const Signal& signal) {
  constexpr uint64_t has_extended_state_and_ss = 7;
  constexpr uint64_t user_segments = 0x002b'0000'0000'0033;
  Context context{
      .flags = has_extended_state_and_ss, .stack = thread.signals.alternate_stack, .mask = thread.signals.mask};
  for (size_t index = 0; index < context_order.size(); ++index)
    context.registers[index] = thread.registers[context_order[index]];
  context.registers[REG_RIP] = thread.pc;
  context.registers[REG_EFL] = thread.registers.flags;
  context.registers[REG_CSGSFS] = user_segments;
  context.registers[REG_ERR] = signal.error_code;
  context.registers[REG_TRAPNO] = signal.trap_number;
  context.registers[REG_OLDMASK] = thread.signals.mask;
  context.registers[REG_CR2] = signal.fault_address;
  return context;
}

ThreadSignals::Interruption& interruption_for(Thread& thread, Address frame) {
  auto& all = thread.signals.interruptions;
  const auto known = std::ranges::find(all, frame, &ThreadSignals::Interruption::frame);
  return known != all.end() ? *known : *std::ranges::min_element(all, {}, &ThreadSignals::Interruption::frame);
}

/// False where the stack has no room.
bool enter_handler(Thread& thread, const Signal& signal, const SignalAction& action) {
  Registers& registers = thread.registers;
  AlternateStack& alternate = thread.signals.alternate_stack;
  Address top = registers[rsp] - red_zone_bytes;
  const bool switches = (action.flags & SA_ONSTACK) != 0 && alternate.size != 0 && !alternate.holds(top);
  if (switches) top = alternate.base + alternate.size;
  const Address vectors_at = align_down(top - sizeof(VectorState), alignof(VectorState));
  const Address frame_at = align_down(vectors_at - sizeof(Frame), 16) - 8;
  if ((switches || alternate.holds(registers[rsp])) && frame_at <= alternate.base) return false;

  Frame frame{action.restorer, describe_context(thread, signal), signal.info};
  frame.context.vector_state = vectors_at;
  if (write_program(frame_at, frame) != 0) return false;
  VectorState vectors;
  vectors.take_from(registers);
  if (write_program(vectors_at, vectors) != 0) return false;

  if ((alternate.flags & AlternateStack::auto_disarm) != 0) alternate = {};
  interruption_for(thread, frame_at) = {frame_at, thread.pc, std::exchange(thread.reentry, {})};
  if (thread.simulation != nullptr && switches) thread.simulation->enter_signal_stack(thread, frame_at);
  registers[rsp] = frame_at;
  registers[rdi] = signal.info.si_signo;
  registers[rsi] = frame_at + offsetof(Frame, info);
  registers[rdx] = frame_at + offsetof(Frame, context);
  registers[rax] = 0;
  registers.flags &= ~direction_flag;
  thread.pc = action.handler;
  return true;
}

SignalAction take_action(Thread& thread, int signal) {
  const Holding holding(space_lock);
  SignalAction& current = thread.process->actions[signal];
  const SignalAction action = current;
  if ((action.flags & SA_RESETHAND) != 0 && action.handler > SignalAction::ignore) {
    current.handler = SignalAction::default_action;
    install_action(signal, current);
  }
  return action;
}

void deliver_fault(Thread& thread, const Signal& fault);

void run_handler(Thread& thread, const Signal& signal, const SignalAction& action) {
  ThreadSignals& signals = thread.signals;
  const int number = signal.info.si_signo;
  if (!enter_handler(thread, signal, action)) {
    if (number == SIGSEGV) die_of_signal(thread, SIGSEGV);
    return deliver_fault(thread, made_by_kernel(SIGSEGV, SI_KERNEL, 0));
  }
  const SignalSet itself = (action.flags & SA_NODEFER) != 0 ? 0 : signal_bit(number);
  signals.mask = std::exchange(signals.waiting_mask, std::nullopt).value_or(signals.mask) | action.mask | itself;
}

void deliver_fault(Thread& thread, const Signal& fault) {
  const int number = fault.info.si_signo;
  const SignalAction action = take_action(thread, number);
  if (action.handler <= SignalAction::ignore || (thread.signals.mask & signal_bit(number)) != 0)
    die_of_signal(thread, number);
  run_handler(thread, fault, action);
}

std::string_view signal_name(int signal) {
  static constexpr std::array<std::string_view, 32> names = {
      "real-time signal", "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",
      "SIGFPE",           "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM",
      "SIGSTKFLT",        "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",
      "SIGXCPU",          "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS"};
  return names[static_cast<size_t>(signal) < names.size() ? signal : 0];
}

void deliver_sent(Thread& thread, siginfo_t info) {
  const int number = info.si_signo;
  if ((thread.signals.waiting_mask.value_or(thread.signals.mask) & signal_bit(number)) != 0) {
    // An earlier handler blocks it. The kernel keeps it until that changes.
    set_program_mask(thread, thread.signals.mask);
    kernel(SYS_rt_tgsigqueueinfo, thread.process->pid, thread.tid, number, &info);
    return;
  }
  const SignalAction action = take_action(thread, number);
  if (action.handler == SignalAction::ignore) return;
  if (action.handler == SignalAction::default_action) return take_default_action(thread, number);
  const bool from_itself = (info.si_code == SI_TKILL || info.si_code == SI_USER) &&
                           info.si_pid == thread.process->pid && thread.process->threads_started == 1;
  if (!from_itself) note_varying_input(thread, InputKind::signal, signal_name(number));
  if (arena::settings().hermetic) {
    show_virtual_sender(info);
    timer_signal_arrived(thread, info);
  }
  run_handler(thread, {info}, action);
}

}  // namespace

void deliver_signals(Thread& thread) {
  ThreadSignals& signals = thread.signals;
  if ((thread.attention.fetch_and(~Thread::signal_arrived) & Thread::signal_arrived) == 0) return;
  if (std::optional<Signal> fault = std::exchange(signals.fault, std::nullopt)) {
    if (is_in_cache(as_word(fault->info.si_addr)) && fault->info.si_signo != SIGSEGV)
      fault->info.si_addr = reinterpret_cast<void*>(thread.pc);
    deliver_fault(thread, *fault);
  }
  for (; signals.delivered != signals.arrived; ++signals.delivered) {
    deliver_sent(thread, signals.arrivals[signals.delivered % signals.arrivals.size()]);
  }
  signals.waiting_mask.reset();
  set_program_mask(thread, signals.mask);
}

void return_from_handler(Thread& thread) {
  Registers& registers = thread.registers;
  const Address frame_at = registers[rsp] - 8;
  const std::optional<Context> context = read_program<Context>(registers[rsp]);
  std::optional<VectorState> vectors = context ? read_program<VectorState>(context->vector_state) : std::nullopt;
  if (!context || (context->vector_state != 0 && !vectors)) {
    thread.signals.fault = made_by_kernel(SIGSEGV, SI_KERNEL, 0);
    thread.attention |= Thread::signal_arrived;
    return;
  }
  vectors ? vectors->give_to(registers) : VectorState::reset(registers);
  for (size_t index = 0; index < context_order.size(); ++index)
    registers[context_order[index]] = context->registers[index];
  registers.flags = (registers.flags & ~restorable_flags) | (context->registers[REG_EFL] & restorable_flags);
  thread.pc = context->registers[REG_RIP];
  set_alternate_stack(thread, context->stack);

  ThreadSignals::Interruption& interruption = interruption_for(thread, frame_at);
  if (interruption.frame == frame_at && std::exchange(interruption.frame, 0) != 0 && interruption.pc == thread.pc) {
    thread.reentry = interruption.reentry;
  }
  if (thread.simulation != nullptr) thread.simulation->stack_restored(thread);
  set_program_mask(thread, context->mask);
}

void raise_fetch_fault(Thread& thread, Address address, bool invalid_opcode) {
  constexpr uint64_t invalid_opcode_trap = 6;
  constexpr uint64_t page_fault_trap = 14;
  constexpr uint64_t user_fetch = 0x14;
  const Holding holding(space_lock);
  const bool is_mapped = address_space.find(address) != nullptr;
  thread.signals.fault = invalid_opcode
                             ? Signal{made_by_kernel(SIGILL, ILL_ILLOPN, thread.pc).info, invalid_opcode_trap}
                             : Signal{made_by_kernel(SIGSEGV, is_mapped ? SEGV_ACCERR : SEGV_MAPERR, address).info,
                                      page_fault_trap, user_fetch | (is_mapped ? 1 : 0), address};
  thread.attention |= Thread::signal_arrived;
}

AlternateStack describe_alternate_stack(Thread& thread) {
  AlternateStack stack = thread.signals.alternate_stack;
  if (stack.holds(thread.registers[rsp])) stack.flags |= SS_ONSTACK;
  return stack;
}

long set_alternate_stack(Thread& thread, AlternateStack stack) {
  constexpr uint64_t least_bytes = 2048;
  if (thread.signals.alternate_stack.holds(thread.registers[rsp])) return -EPERM;
  const int mode = stack.flags & ~AlternateStack::auto_disarm;
  if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
  if (mode != SS_DISABLE && stack.size < least_bytes) return -ENOMEM;
  stack.flags &= ~SS_ONSTACK;
  thread.signals.alternate_stack = mode == SS_DISABLE ? AlternateStack{} : stack;
  return 0;
}

}  // namespace whittle::engine
