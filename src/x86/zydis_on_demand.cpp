// Most runs of `whittle` decode no instruction, and should not wait for Zydis to load. So that executable defines the
// functions that it calls, and the first call loads the library. A function that is missing here makes the linker
// load the system's library at every start, or fails the static link.

#include "x86/zydis_on_demand.h"

#include <Zydis/Zydis.h>

namespace {

template <auto& StandIn>
auto call(const char* name, auto... arguments) {
  static const auto real = reinterpret_cast<decltype(&StandIn)>(whittle::x86::find_in_zydis(name));
  return real(arguments...);
}

}  // namespace

ZyanStatus ZydisDecoderInit(ZydisDecoder* decoder, ZydisMachineMode machine_mode, ZydisStackWidth stack_width) {
  return call<ZydisDecoderInit>(__func__, decoder, machine_mode, stack_width);
}

ZyanStatus ZydisDecoderEnableMode(ZydisDecoder* decoder, ZydisDecoderMode mode, ZyanBool enabled) {
  return call<ZydisDecoderEnableMode>(__func__, decoder, mode, enabled);
}

ZyanStatus ZydisDecoderDecodeInstruction(const ZydisDecoder* decoder, ZydisDecoderContext* context, const void* buffer,
                                         ZyanUSize length, ZydisDecodedInstruction* instruction) {
  return call<ZydisDecoderDecodeInstruction>(__func__, decoder, context, buffer, length, instruction);
}

ZyanStatus ZydisDecoderDecodeOperands(const ZydisDecoder* decoder, const ZydisDecoderContext* context,
                                      const ZydisDecodedInstruction* instruction, ZydisDecodedOperand* operands,
                                      ZyanU8 operand_count) {
  return call<ZydisDecoderDecodeOperands>(__func__, decoder, context, instruction, operands, operand_count);
}

ZyanStatus ZydisDecoderDecodeFull(const ZydisDecoder* decoder, const void* buffer, ZyanUSize length,
                                  ZydisDecodedInstruction* instruction,
                                  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]) {
  return call<ZydisDecoderDecodeFull>(__func__, decoder, buffer, length, instruction, operands);
}

ZyanStatus ZydisFormatterInit(ZydisFormatter* formatter, ZydisFormatterStyle style) {
  return call<ZydisFormatterInit>(__func__, formatter, style);
}

ZyanStatus ZydisFormatterSetProperty(ZydisFormatter* formatter, ZydisFormatterProperty property, ZyanUPointer value) {
  return call<ZydisFormatterSetProperty>(__func__, formatter, property, value);
}

ZyanStatus ZydisFormatterFormatInstruction(const ZydisFormatter* formatter, const ZydisDecodedInstruction* instruction,
                                           const ZydisDecodedOperand* operands, ZyanU8 operand_count, char* buffer,
                                           ZyanUSize length, ZyanU64 runtime_address, void* user_data) {
  return call<ZydisFormatterFormatInstruction>(__func__, formatter, instruction, operands, operand_count, buffer,
                                               length, runtime_address, user_data);
}

ZyanI8 ZydisRegisterGetId(ZydisRegister reg) { return call<ZydisRegisterGetId>(__func__, reg); }

ZydisRegister ZydisRegisterGetLargestEnclosing(ZydisMachineMode mode, ZydisRegister reg) {
  return call<ZydisRegisterGetLargestEnclosing>(__func__, mode, reg);
}
