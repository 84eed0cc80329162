#pragma once

#include "symbols/naming/find_function.h"

namespace whittle {

/// As `find_function`, beside which it is defined, for all the functions that a glob matches. They count as one: a copy
/// that is inlined into another of them, or folded with one, is not reported.
FoundFunction find_by_glob(const Path& elf_path, std::string_view glob);

}  // namespace whittle
