#include "symbols/naming/folded_functions.h"

#include "base/function_name.h"
#include "symbols/elf/demangle.h"

namespace whittle {
namespace {

/// GNU ld cannot fold functions. The linkers that can all leave their name in the file.
bool is_from_folding_linker(const ElfFile& file) {
  const ElfSection* section = file.section(".comment");
  const std::string_view comment = section == nullptr ? "" : section->bytes();
  return file.section(".note.gnu.gold-version") != nullptr || comment.find("Linker: ") != std::string_view::npos ||
         comment.find("mold ") != std::string_view::npos;
}

bool is_from_rustc(const ElfFile& file) {
  const ElfSection* section = file.section(".comment");
  return section != nullptr && section->bytes().find("rustc") != std::string_view::npos;
}

std::string own_name(std::string_view name) { return abbreviated_function(name, 0); }

/// Whether two symbols differ only as the variants of a constructor or destructor do, as in "_ZN1AC1Ev" and
/// "_ZN1AC2Ev". `name` is the first one demangled, which has those letters if they are part of an identifier.
bool is_other_variant(std::string_view symbol, std::string_view other, std::string_view name) {
  if (name.empty() || symbol.size() != other.size() || !symbol.starts_with("_Z")) return false;
  const size_t digit = std::ranges::mismatch(symbol, other).in1 - symbol.begin();
  if (digit < 2 || digit + 1 >= symbol.size() || symbol.substr(digit + 1) != other.substr(digit + 1)) return false;
  const auto is_among = [](char letter, std::string_view letters) { return letters.find(letter) != letters.npos; };
  return is_among(symbol[digit - 1], "CD") && is_among(symbol[digit], "12") && is_among(other[digit], "12") &&
         is_among(symbol[digit + 1], "EIB") && name.find(symbol.substr(digit - 1, 2)) == std::string_view::npos;
}

}  // namespace

std::string source_name_of(std::string_view symbol) { return std::string(without_clone_suffix(demangled(symbol))); }

FoldedFunctions::FoldedFunctions(ObjectSymbols& object)
    : object_(object), linker_can_fold_(is_from_folding_linker(object.file())) {}

std::vector<std::string_view> FoldedFunctions::others_at(FileAddress address, std::string_view symbol,
                                                         std::string_view name) {
  const SymbolTable& table = object_.symbols();
  const std::span<const SymbolAlias> aliases = table.aliases_at(address);
  if (aliases.empty()) return {};
  const bool is_weak = std::ranges::any_of(aliases, [&](const SymbolAlias& alias) {
    return alias.kind == AliasKind::weak && table.text(alias.name) == symbol;
  });
  std::set<std::string> seen;
  std::vector<std::string_view> others;
  for (const SymbolAlias& alias : aliases) {
    const std::string_view other = table.text(alias.name);
    if (alias.kind == AliasKind::indirect || (alias.kind == AliasKind::jumps_here && !is_folded_jump(alias))) continue;
    // Demangling is slow, and nearly every alias is the symbol itself or its other variant.
    if (other == symbol || is_other_variant(symbol, other, name)) continue;
    if (seen.empty()) seen.insert(source_name_of(symbol));
    if (!seen.insert(source_name_of(other)).second) continue;
    if (alias.kind == AliasKind::jumps_here || !is_declared_alias(alias, symbol, is_weak)) others.push_back(other);
  }
  return others;
}

/// The debug information describes a wrapper's jump as its code, but gives a folded function none.
bool FoldedFunctions::is_folded_jump(const SymbolAlias& alias) {
  const UnitTable* unit = unit_at(alias.address);
  if (unit == nullptr) return false;
  const UnitTable* own_unit = unit_at(alias.own_address);
  if (own_unit != nullptr && span_at(own_unit->scope_spans, alias.own_address).row != no_row) return false;
  index(*unit);
  return std::ranges::count(indexed_definitions(object_.symbols().text(alias.name)), unit, &Definition::unit) != 0;
}

bool FoldedFunctions::is_declared_alias(const SymbolAlias& alias, std::string_view symbol, bool symbol_is_weak) {
  const std::string_view other = object_.symbols().text(alias.name);
  if (is_mangled(symbol) && is_mangled(other)) return false;
  if (definition(alias.address, symbol) && definition(alias.address, other)) return false;
  // C libraries name their aliases in these two ways.
  const auto is_conventional = [](std::string_view name, bool is_weak) {
    return !is_mangled(name) && (is_weak || name.starts_with('_'));
  };
  if (is_conventional(symbol, symbol_is_weak) || is_conventional(other, alias.kind == AliasKind::weak)) return true;
  // C keeps the addresses of exported functions apart, so only a linker or rustc gives two of them one.
  const auto is_exported_symbol = [&](const SymbolAlias& each) {
    return each.kind == AliasKind::exported && object_.symbols().text(each.name) == symbol;
  };
  if (alias.kind == AliasKind::exported && !linker_can_fold_ && !is_from_rustc(object_.file()) &&
      std::ranges::any_of(object_.symbols().aliases_at(alias.address), is_exported_symbol)) {
    return true;
  }
  // A missing definition proves nothing if rustc dropped it, or if the linker folded in code built without -g.
  const UnitTable* unit = unit_at(alias.address);
  return unit != nullptr && !unit->scopes.empty() && !unit->is_rust() && !linker_can_fold_;
}

std::optional<Definition> FoldedFunctions::definition(FileAddress address, std::string_view symbol) {
  const UnitTable* unit = unit_at(address);
  if (unit != nullptr) {
    index(*unit);
    for (const Definition& found : indexed_definitions(symbol)) {
      if (found.unit == unit) return found;
    }
  }
  // Only a linker folds functions of different units. Every Rust program has aliases, mostly with no definition.
  if (!linker_can_fold_ || !object_.has_small_debug_information() || (unit != nullptr && unit->is_rust())) {
    return std::nullopt;
  }
  if (!std::exchange(searched_all_units_, true)) {
    for (uint32_t row = 0; row < object_.units().offsets.size(); ++row) index(object_.preload(row));
  }
  const std::vector<Definition> found = indexed_definitions(symbol);
  const auto place = [](const Definition& each) {
    const uint32_t file = each.function->file;
    return std::pair(file == no_row ? "" : each.unit->text(each.unit->files[file].path), each.function->line);
  };
  const auto is_elsewhere = [&](const Definition& each) { return place(each) != place(found.front()); };
  if (found.empty() || std::ranges::any_of(found, is_elsewhere)) return std::nullopt;
  return found.front();
}

const UnitTable* FoldedFunctions::unit_at(FileAddress address) {
  const uint32_t row = span_at(object_.units().spans, address).row;
  return row == no_row ? nullptr : &object_.preload(row);
}

void FoldedFunctions::index(const UnitTable& unit) {
  if (!indexed_.insert(&unit).second) return;
  for (const UnitFunction& function : unit.functions) {
    const std::string_view name = unit.text(function.name);
    definitions_.emplace(is_mangled(name) ? std::string(name) : own_name(name), Definition{&unit, &function});
  }
}

std::vector<Definition> FoldedFunctions::indexed_definitions(std::string_view symbol) const {
  std::vector<Definition> found;
  if (is_mangled(symbol)) {
    const auto [first, end] = definitions_.equal_range(std::string(without_clone_suffix(symbol)));
    for (auto entry = first; entry != end; ++entry) found.push_back(entry->second);
    if (!found.empty()) return found;
  }
  const std::string name = source_name_of(symbol);
  const auto [first, end] = definitions_.equal_range(own_name(name));
  for (auto entry = first; entry != end; ++entry) {
    const Definition& each = entry->second;
    if (names_function(each.unit->text(each.function->name), name)) found.push_back(each);
  }
  return found;
}

}  // namespace whittle
