#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/diff.h"
#include "project/gate/measurer.h"

namespace whittle {

/// One benchmark on two revisions. Unless it has a `failure`, it has the rest.
struct BenchmarkComparison {
  std::string name;
  std::string failure;  ///< On which side, what went wrong, and the end of the log.
  Result before;
  Result after;
  Profile old_profile;
  Profile new_profile;
  ProfileDiff diff;

  [[nodiscard]] bool output_changed() const { return before.output_hash != after.output_hash; }
  /// Text and data of the artifacts.
  [[nodiscard]] std::optional<Change> size() const;
};

struct Comparison {
  Revision before;
  Revision after;
  std::vector<BenchmarkComparison> benchmarks;
  std::vector<std::string> warnings;  ///< Those of the diffs too.

  /// Each distinct failure once, as an error's message; empty where there is none.
  [[nodiscard]] std::string failures() const;
};

Comparison compare_revisions(Measurer& measurer, const Revision& before, const Revision& after,
                             const std::optional<std::string>& event);

/// The revision that the user calls `name`.
Revision named_revision(const Repository& repository, const std::string& name);

}  // namespace whittle
