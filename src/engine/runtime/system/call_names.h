#pragma once

#include <string_view>

namespace whittle::engine {

/// syscalls/table.cpp defines it, and all layers may use it in messages.
std::string_view call_name(long number);

}  // namespace whittle::engine
