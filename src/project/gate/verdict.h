#pragma once

// The gate's arithmetic: from two results, a benchmark's budgets and the accepting trailers, to verdicts. It touches
// neither git nor the disk.
//
// A rise passes if it is at most its budget. Beyond that, each trailer that covers it takes its own limit off the
// excess, and the rise is accepted once nothing is left. With a budget of 1% on 1,000 and two trailers of 2% each, a
// rise of 10 passes, one of 50 is accepted, and one of 51 fails.
//
// A benchmark with several seeds is judged in that way under each, old against new. It fails if it fails under all of
// them, and is unsteady if it fails under only some.

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/diff.h"
#include "project/gate/acceptance.h"
#include "project/store/result.h"

namespace whittle {

/// From best to worst.
enum class Verdict : uint8_t { pass, accepted, unsteady, fail, could_not_measure };

/// "pass", "accepted", "unsteady", "fail" or "could-not-measure".
std::string_view verdict_name(Verdict verdict);

enum class Quantity : uint8_t {
  event,
  instructions_with_repeats,  ///< The budget on `Ir` holds for `Ir + Rep` too, so that a huge `rep movsb` is not free.
  size,
};

/// One number held against its budget.
struct Judgement {
  Quantity quantity = Quantity::event;
  std::string name;  ///< What a trailer calls it: an event, or "size".
  Change change;     ///< Under several seeds, between the median runs.
  Limit limit;
  Verdict verdict = Verdict::pass;
  std::string accepted_by;      ///< A commit.
  std::vector<Change> by_seed;  ///< Empty for a single seed, and for the size.

  /// What a report calls it.
  [[nodiscard]] std::string label() const {
    return quantity == Quantity::instructions_with_repeats ? "Ir + Rep" : name;
  }
};

/// The change in what the artifacts bring into memory; nothing unless both results have a size.
std::optional<Change> size_change(const Result& before, const Result& after);

/// A judgement for each of the benchmark's budgets, starting with `max_increase` on the `main` event. Throws
/// `could_not_measure` for a budget on something that the results lack.
std::vector<Judgement> judge_budgets(const Benchmark& benchmark, const Result& before, const Result& after,
                                     const EventChange& main, const std::vector<Acceptance>& acceptances);

/// The values of the trailers that would accept every failed judgement, and little more: "parse Ir 0.051%".
std::vector<std::string> accepting_trailers(const std::string& benchmark, const std::vector<Judgement>& judgements);

}  // namespace whittle
