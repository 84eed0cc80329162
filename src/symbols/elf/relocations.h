#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

/// Calls `visit` with each relocation that the loader applies to the file.
template <typename Visit>
void for_each_loader_relocation(const ElfFile& file, Visit visit) {
  for (const ElfSection& table : file.sections()) {
    if (table.header.sh_type != SHT_RELA || (table.header.sh_flags & SHF_ALLOC) == 0) continue;
    Elf_Data* data = elf_getdata(table.handle, nullptr);
    GElf_Rela relocation{};
    for (int index = 0; gelf_getrela(data, index, &relocation) != nullptr; ++index) visit(relocation);
  }
}

}  // namespace whittle
