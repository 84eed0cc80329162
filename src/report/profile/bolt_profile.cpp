#include "report/profile/bolt_profile.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "base/text.h"
#include "symbols/elf/elf_symbols.h"

namespace whittle {
namespace {

constexpr std::string_view nowhere = "0 [unknown] 0";

/// BOLT tells local symbols of one name apart by numbering them in order of address, data and code alike.
absl::flat_hash_map<FileAddress, std::string> bolt_names(std::vector<ElfSymbol> symbols) {
  std::ranges::stable_sort(symbols, {},
                           [](const ElfSymbol& symbol) { return std::pair(symbol.address, symbol.type != STT_FUNC); });
  absl::flat_hash_map<std::string, int> locals;
  absl::flat_hash_map<FileAddress, std::string> names;
  for (const ElfSymbol& symbol : symbols) {
    if (!symbol.defined || symbol.name.empty() || symbol.address == FileAddress::unknown) continue;
    // BOLT keeps a symbol's version, which still follows the name in the file's table of strings.
    std::string name(symbol.name.begin());
    if (symbol.binding == STB_LOCAL) name += fmt::format("/{}", ++locals[name]);
    names.try_emplace(symbol.address, std::move(name));
  }
  return names;
}

class Locations {
 public:
  Locations(std::vector<ElfSymbol> elf_symbols, const SymbolTable& symbols)
      : names_(bolt_names(std::move(elf_symbols))), symbols_(symbols) {}

  [[nodiscard]] std::string of(FileAddress address) const {
    const uint32_t row = span_at(symbols_.spans, address).row;
    if (row == no_row) return std::string(nowhere);
    const TableSymbol& symbol = symbols_.symbols[row];
    const std::string name = name_of(symbol);
    // Nothing escapes the end of a line.
    if (name.empty() || name.find('\n') != std::string::npos) return std::string(nowhere);
    return fmt::format("1 {} {:x}", with_replaced(with_replaced(name, "\\", "\\\\"), " ", "\\ "),
                       address - symbol.address);
  }

 private:
  [[nodiscard]] std::string name_of(const TableSymbol& symbol) const {
    if (symbol.source == SymbolSource::plt) return with_replaced(symbols_.text(symbol.name), "@plt", "@PLT");
    const auto found = names_.find(symbol.address);
    return found == names_.end() || symbol.source <= SymbolSource::unwind_table ? "" : found->second;
  }

  absl::flat_hash_map<FileAddress, std::string> names_;
  const SymbolTable& symbols_;
};

}  // namespace

std::string bolt_text(std::span<const Transfer> transfers, const ElfFile& file,
                      const std::optional<ElfFile>& debug_file, const SymbolTable& symbols) {
  const Locations locations(best_elf_symbols(file, debug_file), symbols);
  std::string text;
  for (const Transfer& transfer : transfers) {
    const std::string from = locations.of(transfer.from);
    const std::string to = locations.of(transfer.to);
    if (from != nowhere || to != nowhere) text += fmt::format("{} {} 0 {}\n", from, to, transfer.count);
  }
  return text;
}

}  // namespace whittle
