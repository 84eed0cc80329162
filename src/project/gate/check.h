#pragma once

#include <optional>
#include <string>
#include <vector>

#include "project/gate/comparison.h"

namespace whittle {

/// From best to worst.
enum class Verdict : uint8_t { pass, accepted, fail, could_not_measure };

/// "pass", "accepted", "fail" or "could-not-measure".
std::string_view verdict_name(Verdict verdict);

/// The instruction budget holds for this sum too, so that a huge `rep movsb` never looks free.
constexpr const char* instructions_with_repeats = "Ir + Rep";

/// One number held against its budget.
struct Judgement {
  std::string what;  ///< An event, "Ir + Rep" or "size".
  Change change;
  Limit limit;
  Verdict verdict = Verdict::pass;
  std::string accepted_by;  ///< A commit.

  /// What a trailer calls it.
  [[nodiscard]] std::string event() const { return what == instructions_with_repeats ? "Ir" : what; }
};

struct BenchmarkVerdict {
  Verdict verdict = Verdict::pass;
  std::vector<Judgement> judgements;
  /// The diff in the event that is over budget, where that is not the comparison's own.
  std::optional<ProfileDiff> blame;
};

struct Check {
  Comparison comparison;
  std::vector<BenchmarkVerdict> verdicts;  ///< One for each of the comparison's benchmarks.
  [[nodiscard]] Verdict verdict() const;
};

/// The working tree against its merge base with `against`. `max_increase` applies to `event`, by default instructions.
Check check_working_tree(Measurer& measurer, const std::string& against, const std::optional<std::string>& event);

}  // namespace whittle
