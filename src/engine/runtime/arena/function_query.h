#pragma once

#include <string_view>
#include <vector>

#include "engine/protocol/arena.h"

namespace whittle::engine {

/// Asks the launcher where the functions of an ELF file start, and waits while it reads the file's symbols.
/// There are none if the launcher has gone.
std::vector<protocol::FunctionStart> ask_for_functions(std::string_view path, uint64_t inode);

}  // namespace whittle::engine
