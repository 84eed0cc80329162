#include "symbols/naming/find_function.h"

#include <set>

#include "base/function_glob.h"
#include "base/function_name.h"
#include "base/glob.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/naming/find_by_glob.h"
#include "symbols/naming/folded_functions.h"
#include "symbols/naming/rust_twins.h"

namespace whittle {
namespace {

/// A name as the user typed it.
class WantedName {
 public:
  explicit WantedName(std::string_view typed) : typed_(typed), name_(demangled(typed)) {
    constexpr std::string_view word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    constexpr size_t rust_hash_size = std::string_view("::h0123456789abcdef").size();
    if (const size_t at = name_.rfind("::h");
        at != std::string::npos && at + rust_hash_size == name_.size() &&
        name_.find_first_not_of("0123456789abcdef", at + 3) == std::string::npos) {
      name_.resize(at);
    }
    // Mangling keeps a function's own identifier as it is, except for operators and some classes of std.
    const std::string_view path = std::string_view(name_).substr(0, name_.find_first_of("(<"));
    const bool abbreviated = name_.find("operator") != std::string::npos || name_.find("std::") != std::string::npos;
    if (!abbreviated && name_.find('<') == std::string::npos)
      identifier_ = path.substr(path.find_last_not_of(word) + 1);
  }

  /// A cheap first test, so that only a few names need to be demangled.
  [[nodiscard]] bool could_be(std::string_view symbol) const { return symbol.find(identifier_) != std::string::npos; }

  [[nodiscard]] bool is(std::string_view symbol) const {
    return symbol == typed_ || (could_be(symbol) && names_function(name_, demangled(symbol)));
  }

  /// Like `is`, for a name from the debug information, which may lack the parameters that the user gave.
  [[nodiscard]] bool is_described_as(std::string_view name) const {
    return is(name) || (!name.empty() && could_be(name) && !name.starts_with("_Z") && name_.ends_with(')') &&
                        names_function(name_.substr(0, name_.rfind('(')), name));
  }

 private:
  std::string_view typed_;
  std::string name_;
  std::string identifier_;
};

/// The same for a glob. Like a name, it passes over what is private to a system library unless it starts with `_`.
class WantedGlob {
 public:
  WantedGlob(std::string_view glob, const ElfFile& file) : glob_(glob) {
    if (glob.starts_with('_') || !is_system_object(file.path().filename().native())) return;
    exported_.emplace();
    for (const ElfSymbol& symbol : read_elf_symbols(file, file.section_of_type(SHT_DYNSYM))) {
      if (symbol.defined) exported_->emplace(symbol.name);
    }
  }

  [[nodiscard]] static bool could_be(std::string_view /*symbol*/) { return true; }

  [[nodiscard]] bool is(std::string_view symbol) const {
    if (symbol.empty() || (exported_ && !exported_->contains(symbol))) return false;
    return (is_mangled(glob_) && matches_glob(glob_, symbol)) || glob_names_function(glob_, demangled(symbol));
  }

  [[nodiscard]] bool is_described_as(std::string_view name) const {
    const bool lacks_parameters = !is_mangled(name) && !name.ends_with(')') && !exported_;
    return is(name) || (lacks_parameters && glob_.find('(') != std::string_view::npos &&
                        glob_names_function(glob_.substr(0, glob_.rfind('(')), name));
  }

 private:
  std::string_view glob_;
  std::optional<std::set<std::string_view>> exported_;
};

void add_inlining_functions(ObjectSymbols& object, const UnitTable& unit, const auto& wanted,
                            std::span<const FileAddress> entries, std::set<std::string>& hosts) {
  std::vector<bool> matches(unit.functions.size());
  for (size_t row = 0; row < matches.size(); ++row) {
    const UnitFunction& function = unit.functions[row];
    const std::string_view name = unit.text(function.name);
    // A function that has code of its own is matched by its symbol, which tells overloads apart.
    matches[row] = function.address == FileAddress::unknown
                       ? wanted.is_described_as(name)
                       : std::ranges::binary_search(entries, function.address) || wanted.is(name) ||
                             (wanted.could_be(name) && wanted.is(object.function_name(unit, row)));
  }
  for (const UnitScope& scope : unit.scopes) {
    if (scope.inlined_into == no_row || !matches[scope.function]) continue;
    const UnitScope* host = &scope;
    while (host->inlined_into != no_row) host = &unit.scopes[host->inlined_into];
    if (!matches[host->function]) hosts.insert(object.function_name(unit, host->function));
  }
}

/// Whether `name` is private to a system library. The C library has private functions called `parse`, `hash` and
/// `compare`, and the loader has its own `malloc`, but a user who types such a name means the program's function.
bool hides(const ElfFile& file, std::string_view name) {
  if (name.starts_with('_') || !is_system_object(file.path().filename().native())) return false;
  return std::ranges::none_of(read_elf_symbols(file, file.section_of_type(SHT_DYNSYM)),
                              [&](const ElfSymbol& symbol) { return symbol.defined && symbol.name == name; });
}

/// Knows only of the units that have been used.
LostDebugInformation lost_debug_information(ObjectSymbols& object) {
  if (object.problem() == DebugProblem::damaged) return LostDebugInformation::damaged;
  if (object.problem() == DebugProblem::missing_part) return LostDebugInformation::part;
  const bool is_linked_to_nothing =
      object.file().section(".gnu_debuglink") != nullptr && !object.debug_file() && object.units().offsets.empty();
  return is_linked_to_nothing ? LostDebugInformation::separate_file : LostDebugInformation::none;
}

FoundFunction find_wanted(ObjectSymbols& object, std::string_view name, const auto& wanted) {
  FoundFunction found;
  std::set<FileAddress> entries;
  FoldedFunctions folded(object);
  std::set<std::string> folded_with;
  for (const ElfSymbol& symbol : best_elf_symbols(object.file(), object.debug_file())) {
    if (!symbol.defined || symbol.type == STT_OBJECT || symbol.type == STT_TLS || !wanted.is(symbol.name)) continue;
    if (!object.file().is_code(symbol.address) || (symbol.name != name && is_split_piece(symbol.name))) continue;
    // A local label of assembly may lie within a function, so only its very name picks it.
    if (symbol.type == STT_NOTYPE && symbol.binding == STB_LOCAL && has_wildcard(name)) continue;
    if (symbol.type == STT_GNU_IFUNC) {
      found.indirect = true;
    } else if (entries.insert(symbol.address).second) {
      for (const std::string_view other : folded.others_at(symbol.address, symbol.name)) {
        if (!wanted.is(other)) folded_with.insert(demangled(other));
      }
      const RustTwins twins = removed_rust_twins(object, symbol.address);
      for (const std::string& twin : twins.certain) {
        if (!wanted.is(twin)) folded_with.insert(twin);
      }
      if (!twins.possible.empty()) found.perhaps_folded_with = twins.possible.front();
    }
  }
  found.folded_with.assign(folded_with.begin(), folded_with.end());
  found.entries.assign(entries.begin(), entries.end());

  std::set<std::string> hosts;
  std::set<uint32_t> units_with_code;
  for (const AddressSpan& span : object.units().spans) units_with_code.insert(span.row);
  for (uint32_t row = 0; row < object.units().offsets.size(); ++row) {
    // A unit that has no code can hide no copy, so it is no problem if it is lost.
    const UnitTable& unit = units_with_code.contains(row) ? object.unit(row) : object.preload(row);
    add_inlining_functions(object, unit, wanted, found.entries, hosts);
  }
  found.inlined_into.assign(hosts.begin(), hosts.end());
  // A library that is linked in may bring debug information where the program's own code has none.
  const auto is_described = [&](FileAddress entry) { return span_at(object.units().spans, entry).row != no_row; };
  found.has_debug_information = !object.units().offsets.empty() && object.problem() == DebugProblem::none &&
                                std::ranges::all_of(found.entries, is_described);
  found.lost = lost_debug_information(object);
  object.save();
  return found;
}

}  // namespace

FoundFunction find_function(const Path& elf_path, std::string_view name) {
  std::optional<ElfFile> file = ElfFile::open(elf_path);
  if (!file || hides(*file, name)) return {};
  ObjectSymbols object(std::move(*file));
  return find_wanted(object, name, WantedName(name));
}

FoundFunction find_by_glob(const Path& elf_path, std::string_view glob) {
  std::optional<ElfFile> file = ElfFile::open(elf_path);
  if (!file) return {};
  ObjectSymbols object(std::move(*file));
  return find_wanted(object, glob, WantedGlob(glob, object.file()));
}

std::vector<NamedEntry> entries_named(const Path& elf_path, const std::function<bool(std::string_view)>& is_wanted) {
  std::optional<ElfFile> file = ElfFile::open(elf_path);
  if (!file) return {};
  ObjectSymbols object(std::move(*file));
  std::vector<NamedEntry> entries;
  for (const ElfSymbol& symbol : best_elf_symbols(object.file(), object.debug_file())) {
    if (!symbol.defined || symbol.type != STT_FUNC || !is_wanted(symbol.name)) continue;
    entries.push_back({symbol.address, std::string(symbol.name), symbol.binding == STB_LOCAL});
  }
  for (const SymbolAlias& alias : object.symbols().aliases) {
    const std::string_view name = object.symbols().text(alias.name);
    if (alias.kind == AliasKind::indirect && is_wanted(name))
      entries.push_back({.address = alias.address, .name = std::string(name), .is_indirect = true});
  }
  object.save();
  return entries;
}

std::vector<FunctionEntry> function_entries(const Path& elf_path) {
  std::optional<ElfFile> file = ElfFile::open(elf_path);
  if (!file) return {};
  ObjectSymbols object(std::move(*file));
  const SymbolTable& table = object.symbols();
  std::vector<FunctionEntry> entries;
  for (const TableSymbol& symbol : table.symbols) {
    if (!symbol.is_entry || object.file().bytes_at(symbol.address).empty()) continue;
    FileAddress end = highest_address;
    span_at(table.spans, symbol.address, end);
    entries.push_back({symbol.address, symbol.source == SymbolSource::plt, end});
  }
  std::ranges::sort(entries, {}, [](const auto& entry) { return std::pair(entry.address, !entry.is_plt_stub); });
  entries.erase(std::ranges::unique(entries, {}, &FunctionEntry::address).begin(), entries.end());
  object.save();
  return entries;
}

}  // namespace whittle
