#include "x86/successors.h"

#include <Zydis/Zydis.h>

namespace whittle::x86 {

Successors successors_of(std::span<const uint8_t> bytes, FileAddress address) {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  ZydisDecodedInstruction instruction;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes.data(), bytes.size(), &instruction)))
    return {};
  const ZydisInstructionCategory category = instruction.meta.category;
  if (category == ZYDIS_CATEGORY_RET) return {.goes_on = false};
  const auto& distance = instruction.raw.imm[0];
  std::optional<FileAddress> target;
  if (distance.is_relative != 0) target = address + instruction.length + distance.value.s;
  if (category == ZYDIS_CATEGORY_CALL) return {.calls = true, .callee = target};
  if (category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR) return {};
  const bool goes_on = category == ZYDIS_CATEGORY_COND_BR;
  return {.goes_on = goes_on, .jumps_anywhere = !goes_on && !target, .target = target};
}

}  // namespace whittle::x86
