#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

struct ElfSymbol {
  std::string_view name;  ///< Without its version.
  FileAddress address{};
  uint64_t size = 0;
  uint8_t type = STT_NOTYPE;
  uint8_t binding = STB_LOCAL;
  bool defined = false;
};

/// A whole .symtab or .dynsym, in its own order; empty for no section.
std::vector<ElfSymbol> read_elf_symbols(const ElfFile& file, const ElfSection* table);

/// Of the fullest table that either file has.
std::vector<ElfSymbol> best_elf_symbols(const ElfFile& object, const std::optional<ElfFile>& debug);

}  // namespace whittle
