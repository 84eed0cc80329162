#pragma once

// `.whittle/`, where runs are remembered so that later commands need no file names.

#include <string_view>
#include <utility>

#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

/// `.whittle` beside the nearest whittle.toml in or above the current folder, or else in the current folder.
/// Where that cannot be written to, one in the cache stands in. It may not exist yet.
Path state_directory();

/// Makes `state` where it is missing, with the .gitignore that keeps it out of `git status`.
void create_state_directory(const Path& state);

/// The last two runs of each command, and at most `capacity` runs in all.
class RecentRuns {
 public:
  static constexpr size_t capacity = 32;

  explicit RecentRuns(const Path& state = state_directory()) : folder_(state / "runs") {}

  /// Throws now what `add` would throw after a long run.
  void prepare() const;

  /// Stores `encoded`, the result of `encode_profile(profile)`, as the last run.
  void add(const Profile& profile, std::string_view encoded) const;

  /// Throws, saying how to make one, where there is none.
  [[nodiscard]] Path last() const;

  /// The last run (second) and the one before it (first) of `command`, by default the last one measured.
  /// Throws as `last` does.
  [[nodiscard]] std::pair<Path, Path> last_two(const std::vector<std::string>& command = {}) const;

 private:
  Path folder_;
};

}  // namespace whittle
