#include "symbols/dwarf/attributes.h"

#include <dwarf.h>

namespace whittle {

std::optional<Dwarf_Die> referred(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&die, name, &attribute) == nullptr) return std::nullopt;
  if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8) attribute.form = DW_FORM_GNU_ref_alt;
  Dwarf_Die target;
  return dwarf_formref_die(&attribute, &target) == nullptr ? std::nullopt : std::optional(target);
}

Dwarf_Attribute* inherited_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute& result) {
  constexpr int max_steps = 16;  // Ends a circle in a damaged file.
  for (int step = 0; step < max_steps; ++step) {
    if (dwarf_attr(&die, name, &result) != nullptr) return &result;
    std::optional<Dwarf_Die> next = referred(die, DW_AT_abstract_origin);
    if (!next) next = referred(die, DW_AT_specification);
    if (!next) break;
    die = *next;
  }
  return nullptr;
}

std::string_view string_attribute(const Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(inherited_attribute(die, name, attribute));
  return text == nullptr ? "" : text;
}

}  // namespace whittle
