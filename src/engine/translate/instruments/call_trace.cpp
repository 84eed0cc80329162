#include "engine/translate/instruments/call_trace.h"

#include "engine/translate/instruments/call_points.h"

namespace whittle::engine {

using trace::Kind;

void CallTrace::put_stack_event(uint32_t tag, Work not_yet_counted, x86::Field tag_holds) {
  const auto put_total = [&](x86::Mem total, int32_t ahead) {
    emit.mov(scratch_, total);
    if (ahead != 0) emit.lea(scratch_, {scratch_, ahead});
    put(scratch_, 0);
  };
  put(x86::Reg::rsp, tag, tag_holds);
  put_total(slot::running_total, not_yet_counted.instructions);
  if (!fragment_.options.cache_sim) return;
  put_total(slot::running_reads, not_yet_counted.reads);
  put_total(slot::running_writes, not_yet_counted.writes);
}

void CallTrace::at_function_start(const Hook& hook) {
  const bool is_plt_stub = (hook.roles & protocol::FunctionStart::plt_stub) != 0;
  const uint32_t function = fragment_.request.places->number_of(hook.address);
  const Kind usual = is_plt_stub ? Kind::stub_entered : Kind::function_entered;
  open(0);
  const x86::Mem second_tag = word(sizeof(trace::Entry) + offsetof(trace::Entry, tag));
  put_stack_event(trace::tag(changes_stack(hook.go_role) ? Kind::changer_entered : usual, function),
                  writer_.position.potential, x86::Field::place_in_tag);
  emit.mov32(scratch_, slot::call_site);
  emit.mov32(second_tag, scratch_);
  close();
}

void CallTrace::before(const Block& block, size_t index) {
  if (index + 1 != block.count) return;
  const Instruction& instruction = fragment_.last(block);
  if (is_call_site(fragment_, block)) {
    emit.mov32(slot::call_site, fragment_.request.places->number_of(fragment_.address(instruction)));
    emit.note(x86::Field::place);
  }
  const auto [returns, loads_stack_pointer, leaves_changer] = way_out_of(fragment_, block);
  if (!returns && !loads_stack_pointer) return;

  // The instruction that leaves a function is still that function's cost.
  const Work not_yet_counted = writer_.position.potential + work_of(fragment_.options, *instruction.shape);
  open_before(instruction);
  if (loads_stack_pointer)
    put_stack_event(trace::tag(leaves_changer ? Kind::changer_left : Kind::stack_loaded), not_yet_counted);
  if (returns) put_stack_event(trace::tag(Kind::returned), not_yet_counted);
  close();
}

}  // namespace whittle::engine
