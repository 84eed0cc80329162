// A compiler jumps through a table in one of two ways:
//
//   jmp [table + rax*8]            lea    rbx, [table]          perhaps long before, outside a loop
//                                  movsxd rax, [rbx + rax*4]
//                                  add    rax, rbx
//                                  jmp    rax
//
// So the pass notes for each register the table from which its value comes. It goes by address and not along the paths
// of the code, and may therefore lose a table.

#include "x86/outline.h"

#include <array>
#include <span>

#include "x86/zydis_decoder.h"

namespace whittle::x86 {
namespace {

class Outliner {
 public:
  CodeOutline run(std::string_view code, FileAddress start) && {
    for (size_t offset = 0; offset < code.size();) {
      if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis_decoder(), &code[offset], code.size() - offset, &instruction_,
                                               operands_.data()))) {
        ++offset;
        continue;
      }
      outline_.instructions.push_back(start + offset);
      offset += instruction_.length;
      next_ = start + offset;
      note_addresses();
      follow_tables();
    }
    return std::move(outline_);
  }

 private:
  static ZydisRegister whole(ZydisRegister part) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  }

  /// The address that the operand names without the help of any register.
  [[nodiscard]] FileAddress fixed_address(const ZydisDecodedOperand& operand) const {
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && instruction_.mnemonic == ZYDIS_MNEMONIC_MOV)
      return FileAddress{operand.imm.value.u};
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return FileAddress::unknown;
    if (operand.mem.base == ZYDIS_REGISTER_RIP) return next_ + operand.mem.disp.value;
    return FileAddress::unknown + (operand.mem.base == ZYDIS_REGISTER_NONE ? operand.mem.disp.value : 0);
  }

  /// The table that the operand is, or is an entry of.
  [[nodiscard]] FileAddress table_of(const ZydisDecodedOperand& operand) const {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return tables_[whole(operand.reg.value)];
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return fixed_address(operand);
    if (operand.mem.index == ZYDIS_REGISTER_NONE)
      return instruction_.mnemonic == ZYDIS_MNEMONIC_LEA ? fixed_address(operand) : FileAddress::unknown;
    return operand.mem.base == ZYDIS_REGISTER_NONE ? fixed_address(operand) : tables_[whole(operand.mem.base)];
  }

  void note_addresses() {
    for (const ZydisDecodedOperand& operand : std::span(operands_).first(instruction_.operand_count_visible)) {
      if (const FileAddress address = fixed_address(operand); address != FileAddress::unknown)
        outline_.references.push_back(address);
    }
    const ZydisInstructionCategory category = instruction_.meta.category;
    if (category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR) return;
    if (const std::optional<FileAddress> target = direct_target(instruction_, outline_.instructions.back())) {
      outline_.jump_targets.push_back(*target);
    } else if (instruction_.mnemonic == ZYDIS_MNEMONIC_JMP) {
      outline_.indirect_jumps.push_back({outline_.instructions.back(), table_of(operands_[0])});
    }
  }

  void follow_tables() {
    const ZydisDecodedOperand& result = operands_[0];
    const bool writes_register = instruction_.operand_count_visible != 0 &&
                                 result.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                 (result.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (!writes_register) return;
    FileAddress& table = tables_[whole(result.reg.value)];
    switch (instruction_.mnemonic) {
      case ZYDIS_MNEMONIC_LEA:
      case ZYDIS_MNEMONIC_MOV:
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_ADD:
        table = table_of(operands_[1]);
        break;
      case ZYDIS_MNEMONIC_POP:  // That is a way out of the function, and the code after it has the earlier values.
        break;
      default:
        table = FileAddress::unknown;
    }
  }

  ZydisDecodedInstruction instruction_{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands_{};
  FileAddress next_{};
  std::array<FileAddress, ZYDIS_REGISTER_MAX_VALUE + 1> tables_{};
  CodeOutline outline_;
};

}  // namespace

CodeOutline outline_of(std::string_view code, FileAddress address) { return Outliner().run(code, address); }

}  // namespace whittle::x86
