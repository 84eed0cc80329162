#include "x86/describe.h"

#include <Zydis/Zydis.h>

#include <algorithm>

namespace whittle::x86 {
namespace {

struct Decoded {
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> storage;

  ZyanStatus decode(std::span<const uint8_t> bytes) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    // No current processor has MPX: its opcodes run as no-ops.
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    ZydisDecoderContext context;
    const ZyanStatus status =
        ZydisDecoderDecodeInstruction(&decoder, &context, bytes.data(), bytes.size(), &instruction);
    if (!ZYAN_SUCCESS(status) || instruction.operand_count == 0) return status;
    return ZydisDecoderDecodeOperands(&decoder, &context, &instruction, storage.data(), instruction.operand_count);
  }
  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return {storage.data(), instruction.operand_count};
  }
  template <typename... Mnemonics>
  [[nodiscard]] bool is(Mnemonics... mnemonics) const {
    return ((instruction.mnemonic == mnemonics) || ...);
  }
  template <typename... Categories>
  [[nodiscard]] bool in(Categories... categories) const {
    return ((instruction.meta.category == categories) || ...);
  }
};

Reg general_register(ZydisRegister reg) {
  if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15) return Reg::none;
  return static_cast<Reg>(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX);
}

bool is_written(const ZydisDecodedOperand& operand) { return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0; }
bool is_read(const ZydisDecodedOperand& operand) { return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0; }

bool touches_memory(const Decoded& decoded) {
  return !decoded.in(ZYDIS_CATEGORY_NOP, ZYDIS_CATEGORY_WIDENOP, ZYDIS_CATEGORY_PREFETCH, ZYDIS_CATEGORY_PREFETCHWT1) &&
         !decoded.is(ZYDIS_MNEMONIC_LEA);
}

bool uses_gs(const Decoded& decoded) {
  if (decoded.is(ZYDIS_MNEMONIC_RDGSBASE, ZYDIS_MNEMONIC_WRGSBASE)) return true;
  return std::ranges::any_of(decoded.operands(), [&](const ZydisDecodedOperand& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
      return operand.reg.value == ZYDIS_REGISTER_GS && is_written(operand);
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.segment == ZYDIS_REGISTER_GS &&
           touches_memory(decoded);
  });
}

Service service_of(const Decoded& decoded) {
  switch (decoded.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
      return Service::syscall;
    case ZYDIS_MNEMONIC_CPUID:
      return Service::cpuid;
    case ZYDIS_MNEMONIC_XGETBV:
      return Service::xgetbv;
    case ZYDIS_MNEMONIC_RDTSC:
      return Service::rdtsc;
    case ZYDIS_MNEMONIC_RDTSCP:
      return Service::rdtscp;
    case ZYDIS_MNEMONIC_RDPID:
      return Service::rdpid;
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
      return Service::rdrand;
    case ZYDIS_MNEMONIC_XBEGIN:
      return Service::xbegin;
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
      return Service::legacy_mode;
    default:
      if (decoded.instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return Service::legacy_mode;
      return uses_gs(decoded) ? Service::uses_gs : Service::none;
  }
}

Flow flow_of(const Decoded& decoded) {
  const bool relative = decoded.instruction.raw.imm[0].is_relative != 0;
  if (decoded.is(ZYDIS_MNEMONIC_JMP)) return relative ? Flow::jump : Flow::indirect_jump;
  if (decoded.is(ZYDIS_MNEMONIC_CALL)) return relative ? Flow::call : Flow::indirect_call;
  if (decoded.is(ZYDIS_MNEMONIC_RET)) return Flow::ret;
  if (relative) return (decoded.instruction.opcode & 0xf0) == 0xe0 ? Flow::counting_branch : Flow::branch;
  const bool traps = decoded.is(ZYDIS_MNEMONIC_INT3, ZYDIS_MNEMONIC_INT1, ZYDIS_MNEMONIC_UD0, ZYDIS_MNEMONIC_UD1,
                                ZYDIS_MNEMONIC_UD2, ZYDIS_MNEMONIC_HLT);
  return traps ? Flow::trap : Flow::next;
}

// Only instructions that set each flag the same way on every processor count as overwriting it: a shift by zero
// writes none, and "undefined" often means "unchanged".
void describe_flags(const Decoded& decoded, Shape& shape) {
  if (const ZydisAccessedFlags* flags = decoded.instruction.cpu_flags) {
    shape.touches_flags = (flags->tested | flags->modified | flags->set_0 | flags->set_1 | flags->undefined) != 0;
    constexpr unsigned others =
        ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_PF;
    if ((flags->tested & others) != 0) shape.flags_read |= flags_but_carry;
    if ((flags->tested & ZYDIS_CPUFLAG_CF) != 0) shape.flags_read |= carry_flag;
  }
  shape.moves_flags_register =
      decoded.is(ZYDIS_MNEMONIC_PUSHF, ZYDIS_MNEMONIC_PUSHFQ, ZYDIS_MNEMONIC_POPF, ZYDIS_MNEMONIC_POPFQ);
  if (shape.moves_flags_register || decoded.is(ZYDIS_MNEMONIC_LAHF)) shape.flags_read = all_flags;
  if (decoded.is(ZYDIS_MNEMONIC_INC, ZYDIS_MNEMONIC_DEC)) shape.flags_overwritten = flags_but_carry;
  if (decoded.is(ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_TEST, ZYDIS_MNEMONIC_AND,
                 ZYDIS_MNEMONIC_OR, ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_NEG, ZYDIS_MNEMONIC_ADC, ZYDIS_MNEMONIC_SBB,
                 ZYDIS_MNEMONIC_POPCNT, ZYDIS_MNEMONIC_PTEST, ZYDIS_MNEMONIC_VPTEST, ZYDIS_MNEMONIC_COMISS,
                 ZYDIS_MNEMONIC_COMISD, ZYDIS_MNEMONIC_UCOMISS, ZYDIS_MNEMONIC_UCOMISD, ZYDIS_MNEMONIC_VCOMISS,
                 ZYDIS_MNEMONIC_VCOMISD, ZYDIS_MNEMONIC_VUCOMISS, ZYDIS_MNEMONIC_VUCOMISD, ZYDIS_MNEMONIC_CMPXCHG,
                 ZYDIS_MNEMONIC_XADD)) {
    shape.flags_overwritten = all_flags;
  }
}

void describe_lanes(const Decoded& decoded, const ZydisDecodedOperand& memory, Shape& shape, Access& access) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  const auto register_number = [](ZydisRegister reg) { return static_cast<uint8_t>(ZydisRegisterGetId(reg)); };
  const bool indexed = memory.mem.type == ZYDIS_MEMOP_TYPE_VSIB;
  const bool evex = instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const bool masked_move = decoded.is(ZYDIS_MNEMONIC_VMASKMOVPS, ZYDIS_MNEMONIC_VMASKMOVPD, ZYDIS_MNEMONIC_VPMASKMOVD,
                                      ZYDIS_MNEMONIC_VPMASKMOVQ);
  const bool masked_by_lane = evex && instruction.raw.evex.aaa != 0 && memory.size == instruction.avx.vector_length;
  if (!indexed && !masked_move && !masked_by_lane) return;

  Lanes& lanes = shape.lanes;
  lanes.mask = evex ? Lanes::Mask::mask_register : Lanes::Mask::sign_bits;
  lanes.mask_number = evex ? instruction.raw.evex.aaa : 15 - instruction.raw.vex.vvvv;
  access.size = static_cast<uint8_t>(std::clamp((indexed ? memory.size : memory.element_size) / 8, 1, 64));
  lanes.count = static_cast<uint8_t>(memory.size / 8 / access.size);
  if (indexed) {
    lanes.index_size = (instruction.opcode & 1) != 0 ? 8 : 4;
    lanes.index_number = register_number(memory.mem.index);
    lanes.count = static_cast<uint8_t>(instruction.avx.vector_length / 8 / std::max(lanes.index_size, access.size));
  }
}

void describe_memory(const Decoded& decoded, const ZydisDecodedOperand& operand, Shape& shape) {
  const Reg base = general_register(operand.mem.base);
  const Reg index = general_register(operand.mem.index);
  shape.registers_used |= bit(base) | bit(index);
  const bool implicit = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
  if (!implicit) {
    shape.rip_relative = operand.mem.base == ZYDIS_REGISTER_RIP || operand.mem.base == ZYDIS_REGISTER_EIP;
    shape.memory.base = base;
    shape.memory.index = index;
    shape.memory.scale = std::max<uint8_t>(operand.mem.scale, 1);
    if (operand.mem.segment == ZYDIS_REGISTER_FS) shape.memory.prefix = BasePrefix::fs;
  }
  // Zydis does not list the pointers that `cmps` and `scas` advance as registers that they write.
  if (decoded.in(ZYDIS_CATEGORY_STRINGOP)) shape.registers_written |= bit(base);
  if (!touches_memory(decoded)) return;

  const bool stack = implicit && base == Reg::rsp;
  if (!stack) shape.may_fault = true;
  if (!stack && is_written(operand)) shape.writes_memory = true;
  Access& access = shape.accesses[shape.accesses[0].size == 0 ? 0 : 1];
  access.size = static_cast<uint8_t>(std::clamp(operand.size / 8, 1, 64));
  access.write = !is_read(operand);
  access.base = implicit ? base : Reg::none;
  access.displacement = static_cast<int8_t>(stack && access.write ? -access.size : 0);
  if (!implicit) describe_lanes(decoded, operand, shape, access);
}

void describe_operands(const Decoded& decoded, Shape& shape) {
  RegSet read = 0;
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      describe_memory(decoded, operand, shape);
      read |= bit(general_register(operand.mem.base)) | bit(general_register(operand.mem.index));
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const Reg reg = general_register(operand.reg.value);
      shape.registers_used |= bit(reg);
      if (is_read(operand)) read |= bit(reg);
      if (is_written(operand)) shape.registers_written |= bit(reg);
      if (operand.id == 0) shape.operand = reg;
      if (reg == Reg::rsp && is_written(operand) && decoded.is(ZYDIS_MNEMONIC_MOV, ZYDIS_MNEMONIC_XCHG)) {
        shape.loads_stack_pointer = true;
      }
    }
  }
  // Whatever is not known to be harmless may fault: division, unmasked floating point, an opcode that the host lacks.
  const bool harmless =
      decoded.in(ZYDIS_CATEGORY_DATAXFER, ZYDIS_CATEGORY_BINARY, ZYDIS_CATEGORY_LOGICAL, ZYDIS_CATEGORY_SHIFT,
                 ZYDIS_CATEGORY_ROTATE, ZYDIS_CATEGORY_PUSH, ZYDIS_CATEGORY_POP, ZYDIS_CATEGORY_NOP,
                 ZYDIS_CATEGORY_WIDENOP, ZYDIS_CATEGORY_CONVERT, ZYDIS_CATEGORY_CMOV, ZYDIS_CATEGORY_SETCC,
                 ZYDIS_CATEGORY_CALL, ZYDIS_CATEGORY_COND_BR, ZYDIS_CATEGORY_UNCOND_BR, ZYDIS_CATEGORY_RET) ||
      decoded.is(ZYDIS_MNEMONIC_LEA, ZYDIS_MNEMONIC_ENDBR64);
  if (!harmless || decoded.is(ZYDIS_MNEMONIC_DIV, ZYDIS_MNEMONIC_IDIV)) shape.may_fault = true;

  const bool replaces_operand = decoded.is(ZYDIS_MNEMONIC_MOV, ZYDIS_MNEMONIC_LEA, ZYDIS_MNEMONIC_POP,
                                           ZYDIS_MNEMONIC_MOVZX, ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVSXD);
  if (replaces_operand && shape.operand == Reg::rsp && shape.memory.base != Reg::rsp && shape.memory.base != Reg::rbp) {
    shape.loads_stack_pointer = true;
  }
  if (replaces_operand && shape.operand != Reg::none && shape.operand != Reg::rsp && decoded.storage[0].size >= 32 &&
      (read & bit(shape.operand)) == 0) {
    shape.replaced = shape.operand;
    if (!shape.may_fault) shape.overwritten = shape.operand;
  }
}

bool extends_base(const ZydisDecodedInstruction& instruction) {
  switch (instruction.encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
      return instruction.raw.vex.B == 0;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
      return instruction.raw.evex.B == 0;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
      return instruction.raw.xop.B == 0;
    default:
      return (instruction.attributes & ZYDIS_ATTRIB_HAS_REX) != 0 && instruction.raw.rex.B != 0;
  }
}

/// Zydis gives the scaled displacement only, so ask it about the same instruction with a displacement of 1.
uint8_t displacement_unit(std::span<const uint8_t> bytes, const Shape& shape) {
  std::array<uint8_t, longest_instruction> probe{};
  std::copy_n(bytes.begin(), shape.length, probe.begin());
  probe[shape.displacement_offset] = 1;
  Decoded decoded;
  decoded.decode(probe);
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return static_cast<uint8_t>(operand.mem.disp.value);
  }
  return 1;
}

void describe_encoding(const ZydisDecodedInstruction& instruction, std::span<const uint8_t> bytes, Shape& shape) {
  shape.length = instruction.length;
  shape.condition = instruction.opcode & 0x0f;
  shape.operand_size = instruction.operand_width / 8;
  shape.memory.address32 = instruction.address_width == 32;
  shape.extends_base = extends_base(instruction);
  shape.modrm_offset = instruction.raw.modrm.offset;
  shape.displacement_offset = instruction.raw.disp.offset;
  shape.displacement_size = instruction.raw.disp.size / 8;
  shape.immediate_offset = instruction.raw.imm[0].offset;
  shape.immediate_size = instruction.raw.imm[0].size / 8;
  if (instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && shape.displacement_size == 1) {
    shape.displacement_unit = displacement_unit(bytes, shape);
  }
}

void describe_stack_change(const Decoded& decoded, Shape& shape) {
  const unsigned size = shape.operand_size;
  if (decoded.is(ZYDIS_MNEMONIC_PUSH) && size == 8) shape.stack_step = -8;
  if (decoded.is(ZYDIS_MNEMONIC_POP) && size == 8 && shape.operand != Reg::rsp) shape.stack_step = 8;
  if (shape.operand != Reg::rsp || size != 8 || shape.immediate_size == 0) return;
  if (decoded.is(ZYDIS_MNEMONIC_ADD)) shape.stack_immediate = 1;
  if (decoded.is(ZYDIS_MNEMONIC_SUB)) shape.stack_immediate = -1;
}

void describe_habits(const Decoded& decoded, Shape& shape) {
  constexpr auto repeat_prefixes = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
  shape.repeats = decoded.in(ZYDIS_CATEGORY_STRINGOP) && (decoded.instruction.attributes & repeat_prefixes) != 0;
  const unsigned operation = decoded.instruction.opcode & 0xfe;
  shape.compares_strings = shape.repeats && (operation == 0xa6 || operation == 0xae);
  shape.releases_stack = decoded.is(ZYDIS_MNEMONIC_POP, ZYDIS_MNEMONIC_LEAVE) ||
                         (decoded.is(ZYDIS_MNEMONIC_ADD) && shape.operand == Reg::rsp);
  shape.saves_vector_state =
      decoded.is(ZYDIS_MNEMONIC_XSAVE, ZYDIS_MNEMONIC_XSAVE64, ZYDIS_MNEMONIC_XSAVEC, ZYDIS_MNEMONIC_XSAVEC64,
                 ZYDIS_MNEMONIC_XSAVEOPT, ZYDIS_MNEMONIC_XSAVEOPT64, ZYDIS_MNEMONIC_XRSTOR, ZYDIS_MNEMONIC_XRSTOR64);
  shape.padding = shape.flow == Flow::trap || (decoded.is(ZYDIS_MNEMONIC_NOP) && shape.length > 1);
  shape.is_pause = decoded.is(ZYDIS_MNEMONIC_PAUSE);
  shape.may_end_request =
      decoded.is(ZYDIS_MNEMONIC_XCHG) && shape.registers_used == bit(Reg::rbx) && shape.length == 3 && !shape.may_fault;
  shape.plain = shape.flow == Flow::next && !shape.rip_relative && !shape.repeats && !shape.saves_vector_state;
}

}  // namespace

std::optional<Shape> describe(std::span<const uint8_t> bytes) {
  Decoded decoded;
  if (!ZYAN_SUCCESS(decoded.decode(bytes))) return std::nullopt;
  Shape shape;
  describe_encoding(decoded.instruction, bytes, shape);
  shape.service = service_of(decoded);
  shape.flow = shape.service != Service::none ? Flow::service : flow_of(decoded);
  describe_flags(decoded, shape);
  describe_operands(decoded, shape);
  describe_stack_change(decoded, shape);
  describe_habits(decoded, shape);
  return shape;
}

bool is_cut_short(std::span<const uint8_t> bytes) {
  return bytes.empty() || Decoded().decode(bytes) == ZYDIS_STATUS_NO_MORE_DATA;
}

bool may_be_newer_instruction(std::span<const uint8_t> bytes) {
  const auto is_prefix = [](uint8_t byte) {
    return (byte & 0xf0) == 0x40 || byte == 0x66 || byte == 0x67 || byte == 0xf2 || byte == 0xf3 || byte == 0x64 ||
           (byte & 0xe7) == 0x26;
  };
  const auto opcode = std::ranges::find_if_not(bytes, is_prefix);
  if (bytes.end() - opcode < 2) return false;
  if (*opcode == 0x0f) return opcode[1] != 0x04 && opcode[1] != 0x0a && opcode[1] != 0x0c;
  return *opcode == 0x62 || *opcode == 0xc4 || *opcode == 0xc5 || *opcode == 0xd5;
}

}  // namespace whittle::x86
