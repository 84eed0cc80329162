#pragma once

// Finds the files that hold an object's debug information, where gdb would look and in the folders of
// WHITTLE_DEBUG_PATH. A file of another build would silently give wrong names, so each must prove to be the right one.

#include "symbols/elf/elf_file.h"

namespace whittle {

/// The folders of WHITTLE_DEBUG_PATH, and then the system's.
std::vector<Path> debug_roots();

/// The separate file with `object`'s debug information: by build ID, by .gnu_debuglink, or from debuginfod. Nothing
/// where `object` holds its own.
std::optional<ElfFile> find_debug_file(const ElfFile& object);

/// Whether dwz has moved part of `holder`'s debug information to a file that several share. It names that file in
/// .gnu_debugaltlink, or in the .debug_sup of DWARF 5.
bool has_supplement(const ElfFile& holder);
std::optional<ElfFile> find_supplement(const ElfFile& holder);

}  // namespace whittle
