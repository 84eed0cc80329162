#pragma once

// These take the place of libdw's functions that follow references. Those look for the target of DWARF 5's reference
// into a supplement in the wrong file.

#include <elfutils/libdw.h>

#include <optional>
#include <string_view>

namespace whittle {

/// The entry that an attribute of `die` refers to.
std::optional<Dwarf_Die> referred(Dwarf_Die& die, unsigned name);

/// Finds the attribute of `die`, or of the declaration or abstract function that `die` completes, and stores it in
/// `result`. Null if none has it.
Dwarf_Attribute* inherited_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute& result);

/// The text of such an attribute. Empty if none has it.
std::string_view string_attribute(const Dwarf_Die& die, unsigned name);

}  // namespace whittle
