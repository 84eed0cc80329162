#include "symbols/dwarf/dwo_file.h"

#include <map>

#include "symbols/dwarf/dwarf_in_memory.h"

namespace whittle {

std::string as_plain_dwo_file(const ElfFile& file) {
  std::map<std::string, std::string> joined;
  for (const ElfSection& section : file.sections()) {
    if (!section.name.ends_with(".dwo") || section.header.sh_type != SHT_PROGBITS) continue;
    std::string name(section.name);
    if (name.starts_with(".zdebug_")) name.erase(1, 1);
    joined[name] += section.uncompressed_bytes();
  }
  std::vector<NamedBytes> sections;
  sections.reserve(joined.size());
  for (const auto& [name, bytes] : joined) sections.push_back({name, bytes});
  return elf_image(sections);
}

}  // namespace whittle
