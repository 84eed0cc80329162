#include "symbols/elf/instruction_set.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>

#include <array>

#include "base/bytes.h"
#include "x86/disassemble.h"
#include "x86/frame_variables.h"
#include "x86/linkage.h"

namespace whittle {
namespace {

std::optional<FileAddress> x86_sole_jump_target(std::string_view code, FileAddress address) {
  constexpr std::string_view endbr64 = "\xf3\x0f\x1e\xfa";
  constexpr char short_jump = '\xeb';
  constexpr char near_jump = '\xe9';
  const FileAddress end = address + code.size();
  if (code.starts_with(endbr64)) code.remove_prefix(endbr64.size());
  if (code.size() == 2 && code[0] == short_jump) return end + reader_at(code, 1).fixed<int8_t>();
  if (code.size() == 5 && code[0] == near_jump) return end + reader_at(code, 1).fixed<int32_t>();
  return std::nullopt;
}

/// Looks at every offset, which is far quicker than decoding. A chance match hardly ever gives a function's address.
std::vector<FileAddress> x86_addresses_taken(std::string_view code, FileAddress address) {
  std::vector<FileAddress> taken;
  for (size_t operand = 1; operand + sizeof(int32_t) <= code.size(); ++operand) {
    const auto before = static_cast<uint8_t>(code[operand - 1]);
    const bool is_rip_relative_lea = operand >= 2 && code[operand - 2] == '\x8d' && (before & 0xc7) == 0x05;
    const bool is_move_of_immediate = (before & 0xf8) == 0xb8;
    const auto number = reader_at(code, operand).fixed<int32_t>();
    if (is_rip_relative_lea) taken.push_back(address + operand + sizeof number + number);
    if (is_move_of_immediate) taken.push_back(static_cast<FileAddress>(number));
  }
  return taken;
}

constexpr std::array instruction_sets{
    InstructionSet{
        .architecture = Architecture{x86::elf_machine},
        .decode =
            [](std::span<const uint8_t> bytes, FileAddress address) {
              auto [text, target] = x86::disassemble(bytes, address);
              return DecodedInstruction{std::move(text), target};
            },
        .uses_frame_variable = x86::uses_frame_variable,
        .sole_jump_target = x86_sole_jump_target,
        .addresses_taken = x86_addresses_taken,
        .plt_stub_slot = x86::plt_stub_slot,
        .plt_stub_alignment = x86::plt_stub_alignment,
        .longest_plt_stub = x86::longest_plt_stub,
        .binds_symbol = x86::binds_symbol,
        .calls_resolver = x86::calls_resolver,
    },
};

}  // namespace

const InstructionSet* find_instruction_set(Architecture architecture) {
  for (const InstructionSet& set : instruction_sets) {
    if (set.architecture == architecture) return &set;
  }
  return nullptr;
}

std::string architecture_name(Architecture architecture) {
  if (architecture == Architecture::unknown) return "an unknown architecture";
  const auto machine = static_cast<int>(architecture);
  const char* name = dwelf_elf_e_machine_string(machine);
  return name != nullptr ? name : fmt::format("ELF machine {}", machine);
}

}  // namespace whittle
