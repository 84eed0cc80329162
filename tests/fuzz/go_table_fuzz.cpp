// An input is the section .gopclntab.

#include "fuzz/target.h"
#include "support/elf_with_section.h"
#include "support/go_table.h"
#include "symbols/elf/go_functions.h"
#include "symbols/elf/symbol_table.h"

namespace whittle::fuzz {

// The table of the smallest real program has hundreds of kilobytes, in which a mutation would seldom hit an offset.
std::vector<std::string> seeds() {
  return {
      go_table({"main.main"}, 0x1000),
      go_table({"runtime.main", "main.(*Tree).Walk.func1", "example.org/pkg@v1.2/x.F[...]", "main.f.cold"}, 0x2000)};
}

bool try_input(std::string_view input) {
  static ElfWithSection object(".gopclntab");
  const ElfFile& file = object.holding(input);
  const std::vector<ElfSymbol> functions = go_functions(file);
  for (const ElfSymbol& function : functions) {
    require(function.name.begin() >= input.begin() && function.name.end() < input.end(), "a name is in the table");
  }
  const std::string block = build_symbol_table(file, std::nullopt);
  require(std::ranges::is_sorted(SymbolTable(block).spans, {}, &AddressSpan::start), "the symbols' spans are sorted");
  return !functions.empty();
}

}  // namespace whittle::fuzz
