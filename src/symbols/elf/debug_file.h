#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

/// The separate file with `object`'s debug information, by build ID or by .gnu_debuglink, where gdb would look and in
/// the folders of WHITTLE_DEBUG_PATH. Nothing where `object` holds its own. It never asks a debuginfod server.
std::optional<ElfFile> find_debug_file(const ElfFile& object);

/// The file that dwz moved part of `holder`'s debug information to, where libdw will look for it.
std::optional<ElfFile> find_supplement(const ElfFile& holder);

}  // namespace whittle
