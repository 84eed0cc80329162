#include "measure/go_entries.h"

#include <algorithm>
#include <set>

#include "symbols/elf/elf_symbols.h"
#include "symbols/naming/object_symbols.h"

namespace whittle {
namespace {

using protocol::GoFunction;

/// Go 1.18 was the first to set this flag, which says that the version's text follows the header.
bool is_recent(const ElfSection& build_info) {
  constexpr size_t flags_offset = 15;
  const std::string_view bytes = build_info.bytes();
  return bytes.size() > flags_offset && (bytes[flags_offset] & 2) != 0;
}

/// The symbol table marks the functions that are written in assembly, and Go's own table does not.
std::string_view without_abi(std::string_view name) {
  constexpr std::string_view suffix = ".abi0";
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

/// A name with no package could also be that of a C function, but the linker keeps those apart from Go's.
std::vector<ElfSymbol> functions_among_runtimes(std::vector<ElfSymbol> symbols) {
  std::erase_if(symbols, [](const ElfSymbol& symbol) { return !symbol.defined || symbol.type != STT_FUNC; });
  FileAddress lowest = highest_address;
  FileAddress highest{};
  for (const ElfSymbol& symbol : symbols) {
    if (!symbol.name.starts_with("runtime.")) continue;
    lowest = std::min(lowest, symbol.address);
    highest = std::max(highest, symbol.address);
  }
  std::erase_if(symbols, [&](const ElfSymbol& symbol) {
    return symbol.name.find('.') == std::string_view::npos && (symbol.address < lowest || symbol.address > highest);
  });
  return symbols;
}

}  // namespace

GoRuntime find_go_runtime(const Path& path) {
  std::optional<ElfFile> file = ElfFile::open(path);
  const ElfSection* const build_info = file ? file->section(".go.buildinfo") : nullptr;
  if (build_info == nullptr) return {};
  if (!is_recent(*build_info)) return {.is_present = true};

  ObjectSymbols object(std::move(*file));
  std::vector<GoEntry> entries;
  std::set<std::string_view> found;
  for (const ElfSymbol& symbol : functions_among_runtimes(best_elf_symbols(object.file(), object.debug_file()))) {
    const auto* const row = std::ranges::find(protocol::go_runtime, without_abi(symbol.name), &GoFunction::name);
    if (row == protocol::go_runtime.end()) continue;
    entries.push_back({symbol.address, symbol.address + symbol.size, row->role});
    found.insert(row->name);
  }
  const auto is_missing = [&](const GoFunction& each) {
    return each.is_in_every_program && !found.contains(each.name);
  };
  if (std::ranges::any_of(protocol::go_runtime, is_missing)) entries.clear();
  return {true, std::move(entries)};
}

}  // namespace whittle
