#pragma once

#include <optional>
#include <string>

#include "profile/profile.h"

namespace whittle::cli {

/// What to keep of a foreign file, and add to it. Our own profiles always have it all.
struct ProfileNeeds {
  bool source = false;     ///< Read from disk, and stale where it is newer than the file.
  bool addresses = false;  ///< A site for each instruction, where the file has them.
  bool lines = true;       ///< They are most of a file. `source` and `addresses` keep them too.
  bool calls = true;
};

/// A PROFILE argument: ours, or a Cachegrind or Callgrind file, told by content. With none, the last run.
Profile load_profile(const std::optional<std::string>& argument, const ProfileNeeds& needs = {});

/// Whether `argument` names a file that starts as a profile does.
bool names_a_profile(const std::string& argument);

}  // namespace whittle::cli
