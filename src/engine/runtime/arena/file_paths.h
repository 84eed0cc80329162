#pragma once

#include <string>

namespace whittle::engine {

struct FilePaths {
  std::string own;        ///< From this process's root. Empty where that cannot be known.
  std::string launchers;  ///< It names this file to the launcher, or else none at all.
};

/// Under another root than the launcher's, this waits for the launcher, so the caller must hold no lock.
FilePaths paths_of(long descriptor);

}  // namespace whittle::engine
