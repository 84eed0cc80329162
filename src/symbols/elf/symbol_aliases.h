#pragma once

#include <span>

#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/packed.h"

namespace whittle {

enum class AliasKind : uint32_t {
  starts_here,  ///< One of several functions whose symbols have this address.
  weak,         ///< The same, with a weak symbol.
  exported,     ///< The same, with a global symbol.
  jumps_here,   ///< A function elsewhere that is one jump to this address.
  indirect,     ///< An indirect function, whose resolver may choose this address.
};

/// A name by which the code at `address` can be called.
struct SymbolAlias {
  FileAddress address{};
  FileAddress own_address{};  ///< The address of the name's own symbol.
  uint32_t name = 0;          ///< An offset in the strings.
  AliasKind kind = AliasKind::starts_here;
};

/// The aliases among `symbols`, which must name code and be sorted by address. The result is sorted by address too.
std::vector<SymbolAlias> find_aliases(const ElfFile& object, std::span<const ElfSymbol> symbols, StringPool& strings);

}  // namespace whittle
