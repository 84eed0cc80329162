// An input is one unit's line program, then .debug_line_str, which also serves as .debug_str.

#include "fuzz/compiled.h"
#include "support/elf_with_section.h"
#include "symbols/dwarf/line_table.h"

namespace whittle::fuzz {
namespace {

constexpr std::string_view before_strings = "<strings>";

/// It has lines from a header, a cold piece, and a function that the linker discards.
constexpr const char* source = R"(#include <stdlib.h>
int discarded(void) { return rand(); }
__attribute__((noinline)) int checked(int value) {
  if (rand() == value) abort();
  return value;
}
#line 900 "folder/far.c"
int main(int argc, char** argv) { return checked(atoi(argv[argc - 1])); }
)";

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> inputs;
  for (const std::string compiler : {"gcc -gdwarf-2", "gcc -gdwarf-4 -gno-as-loc-support", "gcc -gdwarf-5",
                                     "clang -gdwarf-5", "clang -gdwarf-5 -gdwarf64"}) {
    const ElfFile program = compiled(compiler + " -O2 -ffunction-sections -Wl,--gc-sections -x c -", source);
    inputs.push_back(section_of(program, ".debug_line").append(before_strings) +
                     section_of(program, ".debug_line_str"));
  }
  return inputs;
}

bool try_input(std::string_view input) {
  static ElfWithSection object(".debug_line");
  const std::string_view line = input.substr(0, input.find(before_strings));
  const std::string_view strings = input.substr(std::min(line.size() + before_strings.size(), input.size()));
  try {
    const LineProgram program({line, strings, strings}, 0, "/build");
    const std::vector<AddressSpan> rows = program.rows(object.holding(line));
    require(std::ranges::is_sorted(rows, {}, &AddressSpan::start), "the rows are sorted");
    for (const AddressSpan& row : rows) {
      require(row.row == no_row || row.row < program.files().size(), "a row's file exists");
    }
    require(rows.empty() || rows.back().row == no_row, "the last line ends");
    require(std::ranges::is_sorted(program.rows_with_discriminators(object.holding(line)), {}, &AddressSpan::start),
            "the rows with discriminators are sorted");
    return !rows.empty();
  } catch (const MalformedBytes&) {
    return false;
  }
}

}  // namespace whittle::fuzz
