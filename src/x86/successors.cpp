#include "x86/successors.h"

#include "x86/zydis_decoder.h"

namespace whittle::x86 {

Successors successors_of(std::span<const uint8_t> bytes, FileAddress address) {
  ZydisDecodedInstruction instruction;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis_decoder(), nullptr, bytes.data(), bytes.size(), &instruction)))
    return {};
  const ZydisInstructionCategory category = instruction.meta.category;
  if (category == ZYDIS_CATEGORY_RET) return {.goes_on = false};
  const std::optional<FileAddress> target = direct_target(instruction, address);
  if (category == ZYDIS_CATEGORY_CALL) return {.calls = true, .callee = target};
  if (category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR) return {};
  const bool goes_on = category == ZYDIS_CATEGORY_COND_BR;
  return {.goes_on = goes_on, .jumps_anywhere = !goes_on && !target, .target = target};
}

}  // namespace whittle::x86
