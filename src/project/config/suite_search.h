#pragma once

#include "engine/protocol/settings.h"
#include "project/config/build_files.h"

namespace whittle {

struct FoundSuite {
  std::string name;  ///< No other has it.
  Words command;
  protocol::Harness harness = protocol::Harness::none;
  std::string more_keys;  ///< Lines of TOML.
};

struct FoundSuites {
  std::string kind;   ///< Of project, such as "CMake".
  std::string build;  ///< A shell command that builds them all.
  std::vector<FoundSuite> suites;
};

/// The benchmark suites of the project in `folder`, as far as its sources and build files show them.
FoundSuites find_suites(const Path& folder);

}  // namespace whittle
