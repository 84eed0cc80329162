#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/files.h"

namespace whittle {

/// The keys of whittle.toml that say how to build a revision.
struct BuildRecipe {
  Path file;
  Path root;  ///< The absolute folder of the file. Commands run here, or at the same place in a work tree.
  std::string build;
  std::optional<std::chrono::milliseconds> build_timeout;
  bool incremental = true;
  std::string toolchain;  ///< A shell command whose output identifies the compilers.
};

}  // namespace whittle
