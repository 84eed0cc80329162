// An input is the section .eh_frame.

#include "fuzz/compiled.h"
#include "support/elf_with_section.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/elf/unwind_table.h"

namespace whittle::fuzz {

std::vector<std::string> seeds() {
  std::vector<std::string> inputs;
  // Only the C++ program has a personality routine, and each model of code gives addresses another encoding.
  for (const char* command :
       {"gcc -O2 tests/programs/inlining.c", "g++ -O2 tests/programs/inlining.cpp",
        "gcc -O2 -fno-dwarf2-cfi-asm -fno-pie -no-pie -mcmodel=large tests/programs/inlining.c"}) {
    inputs.push_back(section_of(compiled(command), ".eh_frame"));
  }
  return inputs;
}

bool try_input(std::string_view input) {
  static ElfWithSection object(".eh_frame");
  const ElfFile& file = object.holding(input);
  const std::vector<UnwoundRange> ranges = unwind_ranges(file);
  require(std::ranges::is_sorted(ranges, {}, &UnwoundRange::start), "the ranges are sorted");
  const std::string block = build_symbol_table(file, std::nullopt);
  require(std::ranges::is_sorted(SymbolTable(block).spans, {}, &AddressSpan::start), "the symbols' spans are sorted");
  return !ranges.empty();
}

}  // namespace whittle::fuzz
