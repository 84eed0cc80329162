#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

/// Whether the user has named servers in DEBUGINFOD_URLS. Without that, nothing here is loaded or asked.
bool is_debuginfod_wanted();

/// The debug file with this build ID, from those servers or from the cache that gdb shares.
std::optional<ElfFile> fetch_debug_file(const std::string& build_id);

/// Why servers could not be asked, if that has happened. They are then asked no more, since each try may take minutes.
std::optional<std::string> debuginfod_warning();

}  // namespace whittle
