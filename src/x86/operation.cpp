#include "x86/operation.h"

#include "x86/zydis_decoder.h"

namespace whittle::x86 {
namespace {

using Role = Operation::Role;

constexpr int first_vector_bit = 16;
constexpr RegisterSet vector_registers = RegisterSet{UINT32_MAX} << first_vector_bit;
constexpr int64_t canary_offset = 0x28;

RegisterSet set_of(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) return RegisterSet{1} << (whole - ZYDIS_REGISTER_RAX);
  if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31) {
    return RegisterSet{1} << (first_vector_bit + (whole - ZYDIS_REGISTER_ZMM0));
  }
  return name == ZYDIS_REGISTER_RFLAGS ? calling_convention.flags : 0;
}

void add_register(Operation& operation, const ZydisDecodedOperand& operand) {
  const RegisterSet bit = set_of(operand.reg.value);
  const bool is_flags = bit == calling_convention.flags;
  // A conditional move keeps the old value, so it reads that too.
  const bool may_keep = (operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0 && !is_flags;
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 || may_keep) operation.reads |= bit;
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) operation.writes |= bit;
}

void add_memory(Operation& operation, const ZydisDecodedOperand& operand, FileAddress next) {
  const RegisterSet registers = set_of(operand.mem.base) | set_of(operand.mem.index);
  operation.reads |= registers;
  // The stack slot of a push or a call is no variable of the program's.
  if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && registers == calling_convention.stack_pointer) return;
  const bool is_relative = operand.mem.base == ZYDIS_REGISTER_RIP;
  operation.memory = {registers, operand.mem.disp.value + (is_relative ? static_cast<int64_t>(value(next)) : 0)};
  operation.loads |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
  operation.stores |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

bool is_register(const ZydisDecodedOperand& operand, ZydisRegister name) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == name;
}

Role role_by_category(const ZydisDecodedInstruction& instruction, const ZydisDecodedOperand& first) {
  constexpr auto any_rep = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
  const bool has_register = first.type == ZYDIS_OPERAND_TYPE_REGISTER;
  switch (instruction.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
      return Role::branch;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return Role::jump;
    case ZYDIS_CATEGORY_CALL:
      return Role::call;
    case ZYDIS_CATEGORY_RET:
      return Role::leave;
    case ZYDIS_CATEGORY_SYSCALL:
      return Role::system_call;
    case ZYDIS_CATEGORY_PUSH:
      return has_register ? Role::save : Role::other;
    case ZYDIS_CATEGORY_POP:
      return has_register ? Role::restore : Role::other;
    case ZYDIS_CATEGORY_STRINGOP:
      return (instruction.attributes & any_rep) != 0 ? Role::repeat : Role::other;
    default:
      return Role::other;
  }
}

Role role_of(const ZydisDecodedInstruction& instruction, std::span<const ZydisDecodedOperand> operands,
             const Operation& operation) {
  const ZydisMnemonic mnemonic = instruction.mnemonic;
  if (mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_ENDBR64) return Role::padding;
  if (mnemonic == ZYDIS_MNEMONIC_LEAVE) return Role::frame;
  if (operands.empty()) return Role::other;
  const ZydisDecodedOperand& first = operands[0];
  if (const Role role = role_by_category(instruction, first); role != Role::other || operands.size() < 2) return role;

  const ZydisDecodedOperand& second = operands[1];
  if (is_register(first, ZYDIS_REGISTER_RSP)) return Role::frame;
  if (is_register(first, ZYDIS_REGISTER_RBP) && is_register(second, ZYDIS_REGISTER_RSP)) return Role::frame;
  if (second.type == ZYDIS_OPERAND_TYPE_MEMORY && second.mem.segment == ZYDIS_REGISTER_FS &&
      operation.memory == MemoryOperand{0, canary_offset}) {
    return Role::canary;
  }
  if (operation.stores) return Role::other;
  if (operation.writes == calling_convention.flags) return Role::compare;
  if (first.type != ZYDIS_OPERAND_TYPE_REGISTER || operation.loads) return Role::other;
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
      return second.mem.index == ZYDIS_REGISTER_NONE ? Role::set : Role::other;
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
      return is_register(second, first.reg.value) ? Role::set : Role::other;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
      return operation.constant ? Role::set : Role::copy;
    default:
      return Role::other;
  }
}

/// Compilers test for a range by subtracting its start, and then comparing without sign.
std::optional<bool> jumps_on_match(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_JZ:
    case ZYDIS_MNEMONIC_JB:
    case ZYDIS_MNEMONIC_JBE:
      return true;
    case ZYDIS_MNEMONIC_JNZ:
    case ZYDIS_MNEMONIC_JNB:
    case ZYDIS_MNEMONIC_JNBE:
      return false;
    default:
      return std::nullopt;
  }
}

}  // namespace

Operation operation_of(std::span<const uint8_t> bytes, FileAddress address) {
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> decoded;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis_decoder(), bytes.data(), bytes.size(), &instruction, decoded.data())))
    return {};
  const std::span<const ZydisDecodedOperand> operands = std::span(decoded).first(instruction.operand_count);
  const FileAddress next = address + instruction.length;

  Operation operation;
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) add_register(operation, operand);
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) add_memory(operation, operand, next);
    if (operand.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) continue;
    if (operand.imm.is_relative != 0) {
      operation.target = next + operand.imm.value.s;
    } else {
      operation.constant = operand.imm.value.s;
    }
  }
  operation.role = role_of(instruction, operands, operation);
  operation.jumps_on_match = jumps_on_match(instruction.mnemonic);
  operation.tests_range = operation.jumps_on_match && instruction.mnemonic != ZYDIS_MNEMONIC_JZ &&
                          instruction.mnemonic != ZYDIS_MNEMONIC_JNZ;
  if (operation.role == Role::padding) return {.role = Role::padding};
  if (operation.role == Role::call) {
    operation.writes = calling_convention.scratch | vector_registers | calling_convention.flags;
  }
  const bool clears_register = operation.role == Role::set && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
  if (clears_register) {
    operation.reads = 0;
    operation.constant = 0;
  }
  return operation;
}

}  // namespace whittle::x86
