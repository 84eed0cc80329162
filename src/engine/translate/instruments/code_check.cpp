#include "engine/translate/instruments/code_check.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;

/// The widest comparison that does not read beyond `size` bytes.
int32_t width_for(int32_t size) {
  if (size >= 8) return 8;
  return size >= 4 ? 4 : 1;
}

void compare(x86::Assembler& emit, x86::Mem place, const uint8_t* expected_bytes, int32_t width) {
  uint64_t expected = 0;
  std::memcpy(&expected, expected_bytes, width);
  if (width == 8) {
    emit.mov(rax, expected);
    emit.cmp(place, rax);
  } else if (width == 4) {
    emit.cmp32(place, expected);
  } else {
    emit.cmp8(place, expected);
  }
}

}  // namespace

size_t emit_code_check(CodeWriter& writer, std::span<const Instruction> instructions) {
  constexpr int32_t most_bytes = 72;  // So that one mark covers the comparisons.
  const Fragment& fragment = writer.fragment;
  x86::Assembler& emit = writer.emit;
  size_t covered = 0;
  int32_t size = 0;
  for (const Instruction& instruction : instructions) {
    ++covered;
    size += instruction.shape->length;
    if (instruction.shape->writes_memory || size >= most_bytes) break;
  }

  writer.mark_boundary(true);
  const CacheAddress changed = writer.cold.here();
  const CacheExit exit{.kind = CacheExit::Kind::code_changed, .origin = emit.here()};
  writer.leave(writer.cold, exit, fragment.options.glue.code_changed);
  emit.mov(slot::spill, rcx);
  emit.mov(slot::spill_2, rax);
  emit.flags_to_rax();
  emit.mov(slot::saved_flags, rax);
  emit.mov(rcx, value(fragment.address(instructions.front())));

  const int32_t width = width_for(size);
  const CacheAddress start = emit.here();
  writer.may_fault(none, Mark::checking, [&] {
    for (int32_t done = 0; done < size; done += width) {
      const int32_t offset = std::min(done, size - width);  // The last comparison may overlap the one before.
      compare(emit, {rcx, offset}, fragment.bytes(instructions.front()) + offset, width);
      writer.position.detail = static_cast<uint16_t>(emit.here() - start);
      emit.jump(x86::if_not_equal, changed);
    }
  });

  if (width == 8) emit.mov(rax, slot::saved_flags);
  emit.flags_from_rax();
  emit.mov(rax, slot::spill_2);
  emit.mov(rcx, slot::spill);
  return covered;
}

}  // namespace whittle::engine
