#pragma once

#include <map>
#include <set>

#include "profile/profile.h"
#include "symbols/elf/elf_file.h"

namespace whittle {

/// What one source file has code for, whether or not that ran.
struct FileInventory {
  std::set<uint32_t> lines;
  std::map<uint32_t, std::string> functions;  ///< One for each line at which any is defined.
};

/// Nothing if the object's file is gone, or is no longer the build that ran.
std::optional<ElfFile> open_build_that_ran(const Object& object);

/// By path, spelt as a profile has it. Nothing if that build cannot be opened.
std::optional<std::map<std::string, FileInventory>> code_inventory(const Object& object);

}  // namespace whittle
