#pragma once

// Profiles for optimisers. Each describes one program or library: that which `object` names, or else the command's own.
// The counts of all `runs` add up.

#include <span>

#include "profile/profile.h"

namespace whittle {

struct Feedback {
  std::string text;
  std::vector<std::string> warnings;
};

Feedback llvm_sample_feedback(std::span<const Profile* const> runs, const std::optional<std::string>& object);
Feedback bolt_feedback(std::span<const Profile* const> runs, const std::optional<std::string>& object);

}  // namespace whittle
