#pragma once

#include <string>

#include "base/files.h"

namespace whittle {

struct StarterConfig {
  std::string kind;     ///< Such as "CMake" or "node"; empty where none was recognised.
  std::string program;  ///< What the benchmark runs: a guess from the build files.
  bool program_is_known = false;
  std::string text;
  size_t suites = 0;  ///< Where the project has benchmark suites, the file runs those and no program.
};

/// A first whittle.toml for the project in `folder`. It only reads files: nothing is built.
StarterConfig starter_config(const Path& folder);

}  // namespace whittle
