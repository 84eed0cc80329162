#include "x86/disassemble.h"

#include <array>

#include "x86/zydis_decoder.h"

namespace whittle::x86 {
namespace {

ZydisFormatter make_formatter() {
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                             ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
    ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
  }
  return formatter;
}

}  // namespace

DecodedInstruction disassemble(std::span<const uint8_t> bytes, FileAddress address) {
  static const ZydisFormatter formatter = make_formatter();
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  std::array<char, 256> text{};
  const bool decoded = ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis_decoder(), bytes.data(), bytes.size(), &instruction,
                                                           operands.data())) &&
                       ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &instruction, operands.data(),
                                                                    instruction.operand_count_visible, text.data(),
                                                                    text.size(), value(address), nullptr));
  if (!decoded) return {"(bad)"};
  return {text.data(), direct_target(instruction, address)};
}

}  // namespace whittle::x86
