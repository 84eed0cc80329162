#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/diff.h"
#include "project/run/measurer.h"

namespace whittle {

/// One benchmark on two revisions. The profiles and the diff are filled in only where `failure` is empty.
struct BenchmarkComparison {
  std::string name;
  std::string failure;           ///< On which side, what went wrong, and the end of the log.
  bool may_lack_a_file = false;  ///< A file that the checkout left out could explain the failure.
  Result before;
  Result after;
  Profile old_profile;
  Profile new_profile;
  ProfileDiff diff;
  /// The change by the user's own lines, where a command has asked for that and `diff` is not.
  std::optional<ProfileDiff> explanation;

  [[nodiscard]] bool output_changed() const { return before.output_hash != after.output_hash; }
};

struct RevisionComparison {
  Revision before;
  Revision after;
  std::vector<BenchmarkComparison> benchmarks;
  std::vector<std::string> warnings;  ///< These include the warnings of the diffs.

  /// Each distinct failure once, as an error's message; empty where there is none.
  [[nodiscard]] std::string failures() const;
};

/// Fills in a benchmark's `explanation`, for `diff` or for another diff of its profiles.
void explain(RevisionComparison& comparison, const Measurer& measurer, size_t benchmark, const ProfileDiff& diff);

/// Measures what the store lacks. A benchmark that fails is no error here.
RevisionComparison compare_revisions(Measurer& measurer, const Revision& before, const Revision& after,
                                     const std::optional<std::string>& event);

}  // namespace whittle
