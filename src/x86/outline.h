#pragma once

#include <string_view>

#include "base/code_outline.h"

namespace whittle::x86 {

/// For the function whose `code` stands at `address`.
CodeOutline outline_of(std::string_view code, FileAddress address);

}  // namespace whittle::x86
