#include "engine/runtime/signals/frames.h"

#include <ucontext.h>

#include <algorithm>
#include <utility>

#include "engine/runtime/metering/goroutines.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/signals/vector_state.h"
#include "engine/runtime/system/program_memory.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;
using Interruption = ThreadSignals::Interruption;

/// The kernel's `ucontext`.
struct SavedContext {
  uint64_t flags;
  Address link;
  AlternateStack stack;
  std::array<uint64_t, NGREG> registers;
  Address vector_state;
  std::array<uint64_t, 8> reserved;
  SignalSet mask;
};

struct SignalFrame {
  Address return_address;
  SavedContext context;
  siginfo_t info;
};

/// For each of the context's first registers, which it is.
constexpr std::array context_order = {r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp};
constexpr uint64_t restorable_flags = 0x4'0cd5;  // The status flags, DF and AC.
constexpr uint64_t direction_flag = 0x400;
constexpr uint64_t red_zone_bytes = 128;

SavedContext describe_context(Thread& thread, const Signal& signal, Address vectors_at) {
  constexpr uint64_t has_extended_state_and_ss = 7;
  constexpr uint64_t user_selectors = 0x002b'0000'0000'0033;
  SavedContext context{.flags = has_extended_state_and_ss,
                       .stack = thread.signals.alternate_stack,
                       .vector_state = vectors_at,
                       .mask = thread.signals.mask};
  for (size_t index = 0; index < context_order.size(); ++index) {
    context.registers[index] = thread.registers[context_order[index]];
  }
  context.registers[REG_RIP] = value(thread.position.pc);
  context.registers[REG_EFL] = thread.registers.flags;
  context.registers[REG_CSGSFS] = user_selectors;
  context.registers[REG_ERR] = signal.error_code;
  context.registers[REG_TRAPNO] = signal.trap_number;
  context.registers[REG_OLDMASK] = thread.signals.mask;
  context.registers[REG_CR2] = value(signal.fault_address);
  return context;
}

/// The one for this frame, or else the one to overwrite: an unused one, or that of the lowest frame.
Interruption& interruption_for(Thread& thread, Address frame) {
  auto& all = thread.signals.interruptions;
  const auto known = std::ranges::find(all, frame, &Interruption::frame);
  return known != all.end() ? *known : *std::ranges::min_element(all, {}, &Interruption::frame);
}

}  // namespace

void refuse_single_stepping(const Thread& thread) {
  refuse(
      text(thread.process().identity.name, " single-steps itself with the trap flag, which the engine cannot follow"));
}

bool enter_handler(Thread& thread, const Signal& signal, const SignalAction& action) {
  Registers& registers = thread.registers;
  AlternateStack& alternate = thread.signals.alternate_stack;
  Address top = registers.stack_pointer() - red_zone_bytes;
  const bool switches = (action.flags & SA_ONSTACK) != 0 && alternate.size != 0 && !alternate.holds(top);
  if (switches) top = alternate.base + alternate.size;
  const Address vectors_at = align_down(top - sizeof(VectorState), alignof(VectorState));
  // The handler must find its stack aligned as it is just after a call.
  const Address frame_at = align_down(vectors_at - sizeof(SignalFrame), 16) - sizeof(Address);
  if ((switches || alternate.holds(registers.stack_pointer())) && frame_at <= alternate.base) return false;

  const SignalFrame frame{action.restorer, describe_context(thread, signal, vectors_at), signal.info};
  if (write_program(frame_at, frame) != 0) return false;
  VectorState vectors;
  vectors.take_from(registers);
  if (write_program(vectors_at, vectors) != 0) return false;

  if ((alternate.flags & AlternateStack::auto_disarm) != 0) alternate = {};
  interruption_for(thread, frame_at) = {frame_at, thread.position.pc, std::exchange(thread.position.reentry, {}),
                                        Slot<SLOT_CALL_SITE>::get(), thread.heap.replace_allocation(std::nullopt)};
  Slot<SLOT_CALL_SITE>::set(0);
  if (!enter_go_handler(thread, action.handler, frame_at) && switches) {
    if (models::CallTree* calls = thread.meter.current_call_tree()) calls->enter_signal_stack(frame_at);
  }
  registers[rsp] = value(frame_at);
  registers[rdi] = signal.info.si_signo;
  registers[rsi] = value(frame_at + offsetof(SignalFrame, info));
  registers[rdx] = value(frame_at + offsetof(SignalFrame, context));
  registers[rax] = 0;
  registers.flags &= ~direction_flag;
  thread.position.pc = action.handler;
  return true;
}

bool leave_handler(Thread& thread) {
  Registers& registers = thread.registers;
  const Address frame_at = registers.stack_pointer() - offsetof(SignalFrame, context);
  const std::optional<SavedContext> context = read_program<SavedContext>(registers.stack_pointer());
  if (!context) return false;
  constexpr uint16_t code_of_32_bits = 0x23;
  if (static_cast<uint16_t>(context->registers[REG_CSGSFS]) == code_of_32_bits) {
    refuse(
        text(thread.process().identity.name,
             " returns from a signal to 32-bit code, and the engine runs only 64-bit code; use --engine cachegrind"));
  }
  if ((context->registers[REG_EFL] & trap_flag) != 0) refuse_single_stepping(thread);
  if (context->vector_state == Address::null) {
    VectorState::reset(registers);
  } else if (std::optional<VectorState> vectors = read_program<VectorState>(context->vector_state)) {
    vectors->give_to(registers);
  } else {
    return false;
  }
  for (size_t index = 0; index < context_order.size(); ++index) {
    registers[context_order[index]] = context->registers[index];
  }
  registers.flags = (registers.flags & ~restorable_flags) | (context->registers[REG_EFL] & restorable_flags);
  thread.position.pc = Address{context->registers[REG_RIP]};
  set_alternate_stack(thread, context->stack);

  bool was_at_function_start = false;
  // Unless the handler has changed where to go on, the thread can go back into the block that it left.
  if (Interruption& interruption = interruption_for(thread, frame_at); interruption.frame == frame_at) {
    interruption.frame = Address::null;
    Slot<SLOT_CALL_SITE>::set(interruption.call_site);
    thread.heap.replace_allocation(interruption.allocation);
    was_at_function_start = interruption.reentry.is_at_function_start;
    if (interruption.pc == thread.position.pc) thread.position.reentry = interruption.reentry;
  }
  if (!leave_go_handler(thread, frame_at, was_at_function_start)) {
    if (models::CallTree* calls = thread.meter.current_call_tree())
      calls->load_stack_pointer(registers.stack_pointer());
  }
  set_program_mask(thread, context->mask);
  return true;
}

AlternateStack describe_alternate_stack(Thread& thread) {
  AlternateStack stack = thread.signals.alternate_stack;
  if (stack.holds(thread.registers.stack_pointer())) stack.flags |= SS_ONSTACK;
  return stack;
}

long set_alternate_stack(Thread& thread, AlternateStack stack) {
  constexpr uint64_t least_bytes = 2048;
  if (thread.signals.alternate_stack.holds(thread.registers.stack_pointer())) return -EPERM;
  const int mode = stack.flags & ~AlternateStack::auto_disarm;
  if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
  if (mode != SS_DISABLE && stack.size < least_bytes) return -ENOMEM;
  stack.flags &= ~SS_ONSTACK;
  thread.signals.alternate_stack = mode == SS_DISABLE ? AlternateStack{} : stack;
  return 0;
}

}  // namespace whittle::engine
