#include "symbols/elf/instruction_set.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>

#include <array>

#include "x86/disassemble.h"
#include "x86/frame_variables.h"
#include "x86/linkage.h"
#include "x86/operation.h"
#include "x86/outline.h"
#include "x86/successors.h"

namespace whittle {
namespace {

constexpr std::array instruction_sets{
    InstructionSet{
        .architecture = Architecture{x86::elf_machine},
        .decode = x86::disassemble,
        .successors = x86::successors_of,
        .operation = x86::operation_of,
        .calling_convention = x86::calling_convention,
        .outline = x86::outline_of,
        .uses_frame_variable = x86::uses_frame_variable,
        .sole_jump_target = x86::sole_jump_target,
        .addresses_taken = x86::addresses_taken,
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
