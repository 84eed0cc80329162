#include "symbols/elf/plt_stubs.h"

#include <algorithm>
#include <map>

#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/instruction_set.h"
#include "symbols/elf/relocations.h"

namespace whittle {
namespace {

/// The target or the resolver that the loader puts in each slot, by the slot's address.
std::map<FileAddress, PltStub> slot_targets(const ElfFile& file, const InstructionSet& instructions) {
  const std::vector<ElfSymbol> symbols = read_elf_symbols(file, file.section_of_type(SHT_DYNSYM));
  std::map<FileAddress, PltStub> targets;
  for_each_loader_relocation(file, [&](const GElf_Rela& relocation) {
    const FileAddress slot{relocation.r_offset};
    const uint32_t type = GELF_R_TYPE(relocation.r_info);
    const size_t symbol = GELF_R_SYM(relocation.r_info);
    if (instructions.calls_resolver(type)) {
      targets[slot].resolver = static_cast<FileAddress>(relocation.r_addend);
    } else if (instructions.binds_symbol(type) && symbol < symbols.size()) {
      targets[slot].target = symbols[symbol].name;
    }
  });
  return targets;
}

}  // namespace

std::vector<PltStub> plt_stubs(const ElfFile& file) {
  const InstructionSet* const instructions = find_instruction_set(file.architecture());
  if (instructions == nullptr) return {};
  const std::map<FileAddress, PltStub> targets = slot_targets(file, *instructions);
  std::vector<PltStub> stubs;
  for (const ElfSection& section : file.sections()) {
    if (!section.name.starts_with(".plt") && section.name != ".iplt") continue;
    const std::string_view code = section.bytes();
    for (size_t offset = 0; offset < code.size(); offset += instructions->plt_stub_alignment) {
      const FileAddress start = section.start() + offset;
      const std::optional<FileAddress> slot = instructions->plt_stub_slot(code.substr(offset), start);
      const auto target = slot ? targets.find(*slot) : targets.end();
      if (target == targets.end()) continue;
      // Each stub is taken to be of the longest kind, until the next one shows that it is not.
      if (!stubs.empty() && stubs.back().start < start) stubs.back().end = std::min(stubs.back().end, start);
      const FileAddress end = std::min(start + instructions->longest_plt_stub, section.end());
      stubs.push_back({start, end, target->second.target, target->second.resolver});
    }
  }
  return stubs;
}

}  // namespace whittle
