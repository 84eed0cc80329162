#pragma once

// Runs are remembered in `.whittle/runs`, so that later commands need no file names.

#include <string_view>
#include <utility>

#include "base/files.h"
#include "profile/profile.h"
#include "project/store/state_directory.h"

namespace whittle {

/// The last two runs of each command, and at most `capacity` runs in all.
class RecentRuns {
 public:
  static constexpr size_t capacity = 32;

  explicit RecentRuns(const Path& state = state_directory()) : folder_(state / "runs") {}

  void create_folder() const;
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

/// The file of a PROFILE argument, which by default is the last run.
inline Path named_or_last_run(const std::optional<std::string>& name) {
  return name ? Path(*name) : RecentRuns().last();
}

}  // namespace whittle
