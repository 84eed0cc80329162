#pragma once

#include <optional>
#include <string>
#include <vector>

#include "project/gate/comparison.h"
#include "project/gate/verdict.h"

namespace whittle {

struct BenchmarkVerdict {
  Verdict verdict = Verdict::pass;  ///< The worst of its judgements.
  std::vector<Judgement> judgements;
  /// The diff in the event that is over budget, where that is not the comparison's own.
  std::optional<ProfileDiff> blame;
};

struct Check {
  RevisionComparison comparison;
  std::vector<BenchmarkVerdict> verdicts;  ///< One for each of the comparison's benchmarks.

  /// The worst of `verdicts`.
  [[nodiscard]] Verdict verdict() const;
};

/// The working tree against its merge base with `against`. `max_increase` applies to `event`, by default instructions.
Check check_working_tree(Measurer& measurer, const std::string& against, const std::optional<std::string>& event);

}  // namespace whittle
