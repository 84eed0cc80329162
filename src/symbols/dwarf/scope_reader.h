#pragma once

#include <elfutils/libdw.h>

#include "symbols/dwarf/unit_table.h"
#include "symbols/elf/elf_file.h"

namespace whittle {

struct UnitScopes {
  std::vector<UnitFunction> functions;
  std::vector<UnitScope> scopes;
  std::vector<AddressSpan> spans;
  bool describes_calls = false;  ///< Whether the unit lists its call sites, which clang does only when it optimises.
  bool damaged = false;
};

/// Walks the unit once for its functions and their inlined copies.
/// `files` starts as the unit's own, and grows by those that functions of other units are defined in.
UnitScopes read_scopes(Dwarf_Die unit, const ElfFile& object, StringPool& strings, std::vector<UnitFile>& files);

/// The same, and fills `entries` with the entry of each scope.
UnitScopes read_scopes(Dwarf_Die unit, const ElfFile& object, StringPool& strings, std::vector<UnitFile>& files,
                       std::vector<Dwarf_Die>& entries);

/// The name that the linker knows a function by. Empty where the compiler gives none, as for most functions of C.
std::string_view linkage_name(const Dwarf_Die& function);

/// The value of a numeric attribute, which may be null.
uint64_t number_of(Dwarf_Attribute* attribute, uint64_t otherwise);

/// Adds the ranges of `die` that lie in `object`'s code, each with `row` and `rank`. Returns false if they are damaged.
bool add_code_ranges(Dwarf_Die& die, const ElfFile& object, uint32_t row, uint32_t rank,
                     std::vector<AddressRange>& ranges);

}  // namespace whittle
