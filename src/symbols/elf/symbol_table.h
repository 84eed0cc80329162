#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/elf/packed.h"
#include "symbols/elf/symbol_aliases.h"

namespace whittle {

/// Where a name comes from. If two cover one address, the later in this list wins.
enum class SymbolSource : uint8_t { section, unwind_table, label, plt, sized_symbol };

struct TableSymbol {
  FileAddress address{};
  uint32_t name = 0;  ///< An offset in the strings; 0 for a function that only the unwind table knows.
  SymbolSource source = SymbolSource::section;
  bool is_entry = false;  ///< A function starts here, rather than a piece of one.
};

struct SymbolFacts {
  uint32_t stripped = 0;
  uint32_t instrumentation = 0;  ///< The compiler option that added code, as "-pg".
};

/// A name for every byte of code in a file, without its debug information.
struct SymbolTable {
  SymbolTable() = default;
  explicit SymbolTable(std::string_view block) { unpack(block, facts, symbols, spans, aliases, strings); }

  /// The demangled name. A function with no name is called after its address, and code that is in no function is called
  /// after its section.
  [[nodiscard]] std::string name(uint32_t symbol) const;
  [[nodiscard]] bool has_name(uint32_t symbol) const {
    return symbol != no_row && symbols[symbol].source > SymbolSource::unwind_table;
  }
  [[nodiscard]] std::span<const SymbolAlias> aliases_at(FileAddress address) const {
    return std::ranges::equal_range(aliases, address, {}, &SymbolAlias::address);
  }
  [[nodiscard]] std::string_view text(uint32_t offset) const { return &strings[offset]; }
  [[nodiscard]] bool stripped() const { return facts[0].stripped != 0; }
  [[nodiscard]] std::string_view instrumentation() const { return &strings[facts[0].instrumentation]; }

  std::span<const SymbolFacts> facts;
  std::span<const TableSymbol> symbols;
  std::span<const AddressSpan> spans;
  std::span<const SymbolAlias> aliases;
  std::span<const char> strings;
};

std::string build_symbol_table(const ElfFile& object, const std::optional<ElfFile>& debug);

}  // namespace whittle
