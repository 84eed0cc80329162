#pragma once

#include "symbols/elf/elf_symbols.h"

namespace whittle {

/// The functions in the table that Go's runtime keeps for stack traces, from Go 1.18 on. `go run` and `go test` strip
/// their programs of every other table. Empty for any other file; damage ends the list early.
std::vector<ElfSymbol> go_functions(const ElfFile& file);

}  // namespace whittle
