#pragma once

// One request to the servers of DEBUGINFOD_URLS. debuginfod_library.cpp makes it with libdebuginfod. A static whittle
// cannot load a library, and links debuginfod_program.cpp instead.

#include <fmt/core.h>

#include <chrono>

#include "symbols/elf/elf_file.h"

namespace whittle {

/// Some systems name a server by default, and the client by itself would wait minutes for one that is out of reach.
constexpr std::chrono::seconds debuginfod_patience{5};

/// It has neither member if the servers answered, and lack the file.
struct DebuginfodAnswer {
  std::optional<ElfFile> file;
  std::optional<std::string> warning;

  static DebuginfodAnswer failure(std::string_view cause) {
    return {.warning = fmt::format(
                "debuginfod failed ({}), so some names and lines may be missing; check DEBUGINFOD_URLS", cause)};
  }
};

/// One thread may call this at a time.
DebuginfodAnswer ask_debuginfod(const std::string& build_id);

}  // namespace whittle
