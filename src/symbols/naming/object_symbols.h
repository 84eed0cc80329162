#pragma once

#include <map>

#include "symbols/cache/name_cache.h"
#include "symbols/cache/symbol_cache.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/unit_table.h"
#include "symbols/elf/symbol_table.h"

namespace whittle {

/// What is known of one address, and of all that follow it up to `end`.
struct CodeLocation {
  FileAddress end = highest_address;
  uint32_t symbol = no_row;
  const UnitTable* unit = nullptr;
  uint32_t scope = no_row;  ///< `scope` and `file` are rows of `unit`.
  uint32_t file = no_row;
  uint32_t line = 0;
};

/// The symbols and debug information of one ELF file. Units are read as they are needed, or come from the cache.
/// One thread at a time may use it.
class ObjectSymbols {
 public:
  explicit ObjectSymbols(ElfFile file);

  [[nodiscard]] const ElfFile& file() const { return file_; }
  [[nodiscard]] const std::optional<ElfFile>& debug_file() const { return debug_file_; }
  /// The worst problem in the units that were used so far.
  [[nodiscard]] DebugProblem problem() const { return problem_; }

  const SymbolTable& symbols() { return symbols_ ? *symbols_ : load_symbols(); }
  const UnitIndex& units() { return index_ ? *index_ : load_index(); }
  /// Whether `symbols` and `units` have nothing to build.
  bool are_tables_ready();
  /// Whether `unit` has nothing to build.
  bool is_unit_ready(uint32_t row);
  const UnitTable& unit(uint32_t row);
  /// Reads a unit ahead of time. It may never be needed, so a problem with it is not noted yet.
  const UnitTable& preload(uint32_t row) { return load(row).table; }
  /// Whether reading every unit takes little enough time to be done on the chance that one is needed.
  [[nodiscard]] bool has_small_debug_information() const;
  [[nodiscard]] std::vector<const UnitTable*> loaded_units() const;
  /// It is fastest for addresses in rising order.
  CodeLocation locate(FileAddress address);

  /// As `SymbolTable::name`, but through the cache.
  std::string symbol_name(uint32_t symbol);
  /// The demangled name of a function. If it has a symbol, that is preferred, so that its inlined copies and its own
  /// code go by the same name.
  [[nodiscard]] std::string function_name(const UnitTable& unit, uint32_t function);

  /// Keeps what was read for later runs.
  void save();
  /// The same, for a caller with many objects, who calls `trim_symbol_cache` after the last.
  void save_without_trimming();

 private:
  struct LoadedUnit {
    UnitTable table;
    DebugProblem problem;
  };

  /// Where `locate` last stopped in each table.
  struct Cursors {
    size_t symbols = 0;
    size_t units = 0;
    size_t scopes = 0;
    size_t lines = 0;
    uint32_t unit_row = no_row;
    const UnitTable* unit = nullptr;
    /// All but the line is known from `scope_start` to `scope.end`.
    FileAddress scope_start = highest_address;
    CodeLocation scope;
  };

  [[nodiscard]] const ElfSection* debug_entries() const;
  CodeLocation locate_scope(FileAddress address);
  const SymbolTable& load_symbols();
  const UnitIndex& load_index();
  const LoadedUnit& load(uint32_t row);
  DebugInfo& debug_info();

  ElfFile file_;
  std::optional<ElfFile> debug_file_;
  std::optional<ElfFile> supplement_;
  SymbolCache cache_;
  NameCache names_;
  std::optional<DebugInfo> debug_info_;
  std::optional<SymbolTable> symbols_;
  std::optional<UnitIndex> index_;
  std::map<uint32_t, LoadedUnit> units_;
  Cursors cursors_;
  DebugProblem problem_ = DebugProblem::none;
};

}  // namespace whittle
