#pragma once

#include <optional>
#include <string>

#include "profile/profile.h"

namespace whittle::cli {

/// What to add to a foreign file. Our own profiles always have both.
struct ProfileNeeds {
  bool source = false;     ///< Read from disk, and stale where it is newer than the file.
  bool addresses = false;  ///< A site for each instruction, where the file has them.
};

/// A PROFILE argument: ours, or a Cachegrind or Callgrind file, told by content. With none, the last run.
Profile load_profile(const std::optional<std::string>& argument, const ProfileNeeds& needs = {});

/// Whether `argument` names a file that starts as a profile does.
bool names_a_profile(const std::string& argument);

}  // namespace whittle::cli
