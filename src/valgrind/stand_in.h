#pragma once

#include "base/ending.h"
#include "valgrind/arguments.h"

namespace whittle::valgrind {

/// Runs the command, and writes the files and messages that Valgrind would. Returns how the command ended.
Ending stand_in(const Arguments& arguments);

}  // namespace whittle::valgrind
