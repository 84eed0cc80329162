#pragma once

#include <string>

#include "profile/profile.h"

namespace whittle::html {

/// What the page shows first.
struct ProfilePageStart {
  std::string_view view = "function";  ///< As for `--by`.
  size_t event = Profile::default_event;
  bool is_inclusive = false;
  Index function = no_index;
  /// If the profile's cost has been moved to the user's lines: the profile as it was, which says how often code ran.
  const Profile* measured = nullptr;
};

std::string profile_page(const Profile& profile, const ProfilePageStart& start = {});

}  // namespace whittle::html
