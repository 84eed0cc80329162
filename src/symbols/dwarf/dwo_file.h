#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

/// A .dwo file that libdw can read, made from one of the two kinds that it cannot. Clang's -gsplit-dwarf=single leaves
/// the split sections in the object file, where libdw sees only the skeleton's. GCC's -fdebug-types-section gives each
/// unit a section of the same name, and libdw takes only the first.
std::string as_plain_dwo_file(const ElfFile& file);

}  // namespace whittle
