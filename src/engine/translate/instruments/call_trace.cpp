#include "engine/translate/instruments/call_trace.h"

namespace whittle::engine {

using trace::Kind;
using x86::Flow;

void CallTrace::put_stack_event(uint32_t tag, Work not_yet_counted, uint32_t second_tag) {
  const auto put_total = [&](x86::Mem total, int32_t ahead) {
    emit.mov(scratch_, total);
    if (ahead != 0) emit.lea(scratch_, {scratch_, ahead});
    put(scratch_, second_tag);
  };
  put(x86::Reg::rsp, tag);
  put_total(slot::running_total, not_yet_counted.instructions);
  if (!fragment_.options.cache_sim) return;
  put_total(slot::running_reads, not_yet_counted.reads);
  put_total(slot::running_writes, not_yet_counted.writes);
}

void CallTrace::at_function_start(const Hook& hook) {
  const bool is_plt_stub = (hook.roles & protocol::FunctionStart::plt_stub) != 0;
  open(0);
  put_stack_event(trace::tag(Kind::function_entered, fragment_.request.function), {}, is_plt_stub ? 1 : 0);
  close();
}

void CallTrace::before(const Block& block, size_t index) {
  const Instruction& instruction = fragment_.body(block)[index];
  const bool returns = instruction.flow == Flow::ret;
  if (!returns && instruction.flow != Flow::indirect_jump) return;
  const bool loads_stack_pointer = fragment_.loads_stack_pointer(block);
  if (!returns && !loads_stack_pointer) return;

  // The instruction that leaves a function is still that function's cost.
  const Work not_yet_counted = writer_.position.potential + work_of(fragment_.options, *instruction.shape);
  open_before(instruction);
  if (loads_stack_pointer) put_stack_event(trace::tag(Kind::stack_loaded), not_yet_counted, 0);
  if (returns) put_stack_event(trace::tag(Kind::returned), not_yet_counted, 0);
  close();
}

}  // namespace whittle::engine
