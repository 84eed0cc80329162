#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/address.h"

namespace whittle {

/// Where an ELF file has functions that `--heap` watches, with the row of `heap_functions` for each.
std::map<FileAddress, uint8_t> heap_entries(const std::string& path);

/// A warning, if the file has an allocator that those leave out.
std::optional<std::string> hidden_allocator(const std::string& path);

}  // namespace whittle
