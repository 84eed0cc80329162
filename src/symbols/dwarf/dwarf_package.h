#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

/// The .dwo file that one unit had before it went into the .dwp file `package`. Nothing if the package has no unit of
/// this ID, or is damaged.
std::optional<std::string> extract_unit(const ElfFile& package, uint64_t id);

}  // namespace whittle
