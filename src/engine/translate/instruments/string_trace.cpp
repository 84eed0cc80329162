#include "engine/translate/instruments/string_trace.h"

#include <bit>

namespace whittle::engine {

using trace::StringTag;
using x86::Reg;

void StringTrace::before(const Block& block, size_t index) {
  const Instruction& instruction = fragment_.body(block)[index];
  if (!instruction.shape->repeats) return;
  StringTag tag{.element_size = instruction.shape->accesses[0].size,
                .has_short_addresses = instruction.shape->memory.address32};
  uint32_t first_counter = 0;
  for_each_access(*instruction.shape, [&](const x86::Access& access) {
    const uint32_t counter = fragment_.options.cache_sim ? add_access_counters(instruction, access) : 0;
    const StringTag::Use use = access.base == Reg::rsi ? StringTag::through_rsi : StringTag::through_rdi;
    if (tag.first == StringTag::unused) {
      tag.first = use;
      first_counter = counter;
    } else {
      tag.second = use;
    }
  });
  open_before(instruction);
  put(Reg::rsi, trace::tag(trace::Kind::string_start, first_counter),
      fragment_.options.cache_sim ? x86::Field::counter_in_tag : x86::Field::constant);
  put(Reg::rdi, std::bit_cast<uint32_t>(tag));
  close();
}

void StringTrace::after(const Block& block, size_t index) {
  const x86::Shape& shape = *fragment_.body(block)[index].shape;
  if (!shape.repeats) return;
  open(shape.registers_used);
  put(Reg::rsi, trace::tag(trace::Kind::string_end));
  put(Reg::rdi, 0);
  close();
  if (fragment_.options.cache_sim) play_now();
}

}  // namespace whittle::engine
