#pragma once

#include <map>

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
  [[nodiscard]] const SymbolTable& symbols() const { return symbols_; }
  /// The worst problem in the units that were used so far.
  [[nodiscard]] DebugProblem problem() const { return problem_; }

  const UnitIndex& units();
  const UnitTable& unit(uint32_t row);
  /// Reads a unit ahead of time. It may never be needed, so a problem with it is not noted yet.
  const UnitTable& preload(uint32_t row) { return load(row).table; }
  /// Whether reading every unit takes little enough time to be done on the chance that one is needed.
  [[nodiscard]] bool has_small_debug_information() const;
  [[nodiscard]] std::vector<const UnitTable*> loaded_units() const;
  CodeLocation locate(FileAddress address);

  /// The demangled name of a function. If it has a symbol, that is preferred, so that its inlined copies and its own
  /// code go by the same name.
  [[nodiscard]] std::string function_name(const UnitTable& unit, uint32_t function) const;

  /// Keeps what was read for later runs.
  void save() { cache_.save(); }

 private:
  struct LoadedUnit {
    UnitTable table;
    DebugProblem problem;
  };

  const LoadedUnit& load(uint32_t row);
  DebugInfo& debug_info();

  ElfFile file_;
  std::optional<ElfFile> debug_file_;
  std::optional<ElfFile> supplement_;
  SymbolCache cache_;
  std::optional<DebugInfo> debug_info_;
  SymbolTable symbols_;
  std::optional<UnitIndex> index_;
  std::map<uint32_t, LoadedUnit> units_;
  DebugProblem problem_ = DebugProblem::none;
};

}  // namespace whittle
