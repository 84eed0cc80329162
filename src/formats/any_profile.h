#pragma once

#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

/// What to keep of a foreign file, and add to it. Our own profiles always have it all.
struct ProfileNeeds {
  bool source = false;     ///< Read the source from disk, and mark as stale what is newer than the profile.
  bool addresses = false;  ///< Keep a site for each instruction, where the file has them.
  bool lines = true;       ///< Keep line numbers, which take most of the memory. `source` and `addresses` imply this.
  bool calls = true;
  std::vector<std::string> source_map;  ///< The OLD=NEW of `--source-map`.
};

/// Reads one of our profiles, or a Cachegrind or Callgrind file. The content tells which it is.
Profile load_profile(const Path& path, const ProfileNeeds& needs = {});

/// Whether `path` is a pipe, or a file that starts as a profile does.
bool names_a_profile(const Path& path);

}  // namespace whittle
