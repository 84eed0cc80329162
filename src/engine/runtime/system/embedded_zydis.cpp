// Distributions ship Zydis as a shared library only, and the runtime opens no file of its own. So the build puts that
// library inside the executable, and these functions load it when the decoder first calls one. A process whose code has
// all been translated before never does.

#include <Zydis/Zydis.h>

#include <cstring>

#include "base/invariant.h"
#include "engine/runtime/system/elf_image.h"
#include "engine/runtime/system/refusal.h"

// The linker's bounds of what zydis_file.S holds.
extern std::byte zydis_begin[] asm("__start_whittle_zydis");  // NOLINT(modernize-avoid-c-arrays)
extern std::byte zydis_end[] asm("__stop_whittle_zydis");     // NOLINT(modernize-avoid-c-arrays)

namespace whittle::engine {
namespace {

struct ZydisFunctions {
  decltype(&ZydisDecoderInit) init;
  decltype(&ZydisDecoderEnableMode) enable_mode;
  decltype(&ZydisDecoderDecodeInstruction) decode_instruction;
  decltype(&ZydisDecoderDecodeOperands) decode_operands;
  decltype(&ZydisRegisterGetId) register_id;
  decltype(&ZydisRegisterGetLargestEnclosing) largest_enclosing;
};

/// The decoder runs only under the space lock.
constinit ZydisFunctions zydis_functions{};

[[noreturn]] void refuse_library() {
  refuse("the engine cannot load the Zydis library that it was built with; build whittle with a static Zydis");
}

[[noreturn]] void fail_in_zydis() { invariant_broken("Zydis failed a check, or called a function of the C library"); }

/// Decoding needs only these. The other imports serve the formatter, or report a failed check.
const void* import_for_zydis(std::string_view name) {
  if (name == "memcpy" || name == "memmove") return reinterpret_cast<const void*>(&std::memmove);
  if (name == "memset") return reinterpret_cast<const void*>(&std::memset);
  return reinterpret_cast<const void*>(&fail_in_zydis);
}

void load_zydis() {
  if (!unfold_library({&zydis_begin[0], &zydis_end[0]})) refuse_library();
  const ElfImage library(zydis_begin);
  if (!library.relocate(import_for_zydis)) refuse_library();
  const auto find = [&]<typename Function>(Function& function, std::string_view name) {
    function = reinterpret_cast<Function>(library.function(name));
    if (function == nullptr) refuse_library();
  };
  find(zydis_functions.init, "ZydisDecoderInit");
  find(zydis_functions.enable_mode, "ZydisDecoderEnableMode");
  find(zydis_functions.decode_instruction, "ZydisDecoderDecodeInstruction");
  find(zydis_functions.decode_operands, "ZydisDecoderDecodeOperands");
  find(zydis_functions.register_id, "ZydisRegisterGetId");
  find(zydis_functions.largest_enclosing, "ZydisRegisterGetLargestEnclosing");
}

const ZydisFunctions& zydis() {
  if (zydis_functions.init == nullptr) load_zydis();
  return zydis_functions;
}

}  // namespace
}  // namespace whittle::engine

using whittle::engine::zydis;

ZyanStatus ZydisDecoderInit(ZydisDecoder* decoder, ZydisMachineMode machine_mode, ZydisStackWidth stack_width) {
  return zydis().init(decoder, machine_mode, stack_width);
}

ZyanStatus ZydisDecoderEnableMode(ZydisDecoder* decoder, ZydisDecoderMode mode, ZyanBool enabled) {
  return zydis().enable_mode(decoder, mode, enabled);
}

ZyanStatus ZydisDecoderDecodeInstruction(const ZydisDecoder* decoder, ZydisDecoderContext* context, const void* buffer,
                                         ZyanUSize length, ZydisDecodedInstruction* instruction) {
  return zydis().decode_instruction(decoder, context, buffer, length, instruction);
}

ZyanStatus ZydisDecoderDecodeOperands(const ZydisDecoder* decoder, const ZydisDecoderContext* context,
                                      const ZydisDecodedInstruction* instruction, ZydisDecodedOperand* operands,
                                      ZyanU8 operand_count) {
  return zydis().decode_operands(decoder, context, instruction, operands, operand_count);
}

ZyanI8 ZydisRegisterGetId(ZydisRegister reg) { return zydis().register_id(reg); }

ZydisRegister ZydisRegisterGetLargestEnclosing(ZydisMachineMode mode, ZydisRegister reg) {
  return zydis().largest_enclosing(mode, reg);
}
