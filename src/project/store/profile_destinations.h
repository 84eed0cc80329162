#pragma once

#include <optional>

#include "measure/measure.h"
#include "project/store/recent_runs.h"

namespace whittle {

/// Where the profile of a command goes: among the recent runs, and to an output file if one is named.
class ProfileDestinations {
 public:
  /// Checks them now, before a long run rather than after it.
  explicit ProfileDestinations(std::optional<Path> output);

  void save(const Measurement& measurement);

  /// The file that later commands have to be given, because the profile could not become the last run.
  [[nodiscard]] std::optional<Path> name_to_give() const { return is_remembered_ ? std::nullopt : output_; }

 private:
  void try_to_remember(const std::function<void()>& step);

  std::optional<Path> output_;
  RecentRuns recent_;
  bool is_remembered_ = true;
};

}  // namespace whittle
