#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"

namespace whittle {

struct Coverage {
  std::string text;
  std::vector<std::string> warnings;
};

/// A tracefile of the user's own source, for lcov and genhtml. A profile knows nothing of a compilation unit in which
/// nothing ran, so this reads the program and its libraries too. Throws `bad_input` if the profile has no branches.
Coverage lcov_coverage(const Profile& profile);

}  // namespace whittle
