#pragma once

#include <vector>

#include "base/address.h"
#include "base/files.h"
#include "engine/protocol/go_runtime.h"

namespace whittle {

struct GoEntry {
  FileAddress address{};
  FileAddress end{};
  protocol::GoRole role{};
};

struct GoRuntime {
  bool is_present = false;
  /// Empty where goroutines cannot be followed, because the runtime is too old, or some of its functions have no names.
  std::vector<GoEntry> entries;
};

/// Finds the functions of `protocol::go_runtime` in an ELF file.
GoRuntime find_go_runtime(const Path& path);

}  // namespace whittle
