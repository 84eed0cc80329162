#include "symbols/elf/elf_symbols.h"

#include <algorithm>

#include "symbols/elf/go_functions.h"

namespace whittle {

std::vector<ElfSymbol> read_elf_symbols(const ElfFile& file, const ElfSection* table) {
  if (table == nullptr) return {};
  Elf_Data* data = elf_getdata(table->handle, nullptr);
  std::vector<ElfSymbol> symbols;
  GElf_Sym entry{};
  for (int index = 0; gelf_getsym(data, index, &entry) != nullptr; ++index) {
    const char* text = elf_strptr(file.handle(), table->header.sh_link, entry.st_name);
    const std::string_view name = text == nullptr ? "" : text;
    // An "@" starts a symbol's version, except in Go's names, which have module versions inside, as in "pkg@v1.2/x.F".
    const size_t version = name.find('/') == std::string_view::npos ? name.find('@') : std::string_view::npos;
    symbols.push_back({name.substr(0, version), FileAddress{entry.st_value}, entry.st_size,
                       static_cast<uint8_t>(GELF_ST_TYPE(entry.st_info)),
                       static_cast<uint8_t>(GELF_ST_BIND(entry.st_info)),
                       entry.st_shndx != SHN_UNDEF && entry.st_shndx != SHN_ABS});
  }
  return symbols;
}

std::vector<ElfSymbol> best_elf_symbols(const ElfFile& object, const std::optional<ElfFile>& debug) {
  std::vector<ElfSymbol> symbols;
  if (debug) symbols = read_elf_symbols(*debug, debug->section_of_type(SHT_SYMTAB));
  if (symbols.empty()) symbols = read_elf_symbols(object, object.section_of_type(SHT_SYMTAB));
  if (!symbols.empty()) return symbols;
  if (const ElfFile* embedded = object.embedded_file()) {
    symbols = read_elf_symbols(*embedded, embedded->section_of_type(SHT_SYMTAB));
  }
  if (symbols.empty()) symbols = go_functions(object);
  std::ranges::copy(read_elf_symbols(object, object.section_of_type(SHT_DYNSYM)), std::back_inserter(symbols));
  return symbols;
}

bool is_stripped(const ElfFile& object, const std::optional<ElfFile>& debug) {
  const auto has_table = [](const ElfFile* file) {
    return file != nullptr && file->section_of_type(SHT_SYMTAB) != nullptr;
  };
  return !has_table(&object) && !has_table(debug ? &*debug : nullptr) && !has_table(object.embedded_file());
}

}  // namespace whittle
