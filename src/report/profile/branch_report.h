#pragma once

// `whittle report --by branch`.

#include <string>

#include "analysis/flow/frequencies.h"
#include "output/json_writer.h"
#include "output/terminal.h"

namespace whittle {

/// "taken 99 of 100", followed by ", 12.5 trips a loop" for a loop's test.
std::string branch_words(const BranchCounts& branch);
/// The mean, as "12.5". Empty for a branch that is no loop's test.
std::string trips_text(const BranchCounts& branch);
void write_branch_counts(JsonWriter& json, const BranchCounts& branch);

/// The conditional branches, highest first by one event.
class BranchReport {
 public:
  /// With `only_own`, a branch of inlined library code is at the user's line, and other libraries' are left out.
  BranchReport(const Profile& profile, std::vector<BranchCounts> branches, bool only_own,
               size_t event = Profile::default_event);

  [[nodiscard]] std::string text(size_t limit, const Terminal& terminal) const;
  [[nodiscard]] std::string quickfix(size_t limit) const;
  void write_rows(JsonWriter& json) const;

 private:
  [[nodiscard]] Index frame_of(const BranchCounts& branch) const;

  const Profile& profile_;
  size_t event_;
  std::vector<BranchCounts> branches_;
  std::vector<Index> own_frames_;  ///< Empty unless only those are wanted.
};

}  // namespace whittle
