#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

struct ElfSymbol {
  std::string_view name;  ///< The name without its version, such as "@GLIBC_2.2.5".
  FileAddress address{};
  uint64_t size = 0;
  uint8_t type = STT_NOTYPE;
  uint8_t binding = STB_LOCAL;
  bool defined = false;
};

/// Reads a whole .symtab or .dynsym, in its own order. A null `table` has no symbols.
std::vector<ElfSymbol> read_elf_symbols(const ElfFile& file, const ElfSection* table);

/// The symbols of the fullest table that either file has.
std::vector<ElfSymbol> best_elf_symbols(const ElfFile& object, const std::optional<ElfFile>& debug);

/// Whether those are only the ones that the object needs in order to run.
bool is_stripped(const ElfFile& object, const std::optional<ElfFile>& debug);

}  // namespace whittle
