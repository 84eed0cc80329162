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
enum class Verdict : uint8_t { added, removed, pass, accepted, unsteady, fail, could_not_measure };

/// "new", "removed", "pass", "accepted", "unsteady", "fail" or "could-not-measure".
std::string_view verdict_name(Verdict verdict);

enum class Quantity : uint8_t {
  event,
  instructions_with_repeats,  ///< The budget on `Ir` holds for `Ir + Rep` too, so that a huge `rep movsb` is not free.
  size,
  output,  ///< Its change is from 0 to 1 where the output differs.
};

/// The part of a change that is not the edit's doing.
struct Noise {
  Count amount = 0;
  std::string source;                  ///< What it came from, in words. Empty where none was found.
  std::vector<std::string> functions;  ///< Those that have some of it, the largest first.
};

/// One number held against its budget.
struct Judgement {
  Quantity quantity = Quantity::event;
  std::string name;  ///< What a trailer calls it: an event, "size" or "output".
  Change change;     ///< Under several seeds, between the median runs.
  Limit limit;
  Count iterations = 1;         ///< Of a case. Every amount here is for all of them, but a limit is for each.
  std::vector<Change> by_seed;  ///< Empty for a single seed, and for the size.
  /// For what lies outside a run's cases: the old total of the whole run, of which a limit is then a share.
  std::optional<Count> whole;
  std::vector<Acceptance> acceptances;  ///< Those that cover it.
  Noise noise;

  Verdict verdict = Verdict::pass;
  std::string accepted_by;  ///< A commit.

  /// What a report calls it.
  [[nodiscard]] std::string label() const {
    return quantity == Quantity::instructions_with_repeats ? "Ir + Rep" : name;
  }
  /// The events whose sum it is about; none for the size and the output.
  [[nodiscard]] std::vector<std::string> events() const;
  [[nodiscard]] Count budget() const { return limit.allowance(whole.value_or(change.before), iterations); }
  /// The largest rise that does not fail, with the trailers' limits.
  [[nodiscard]] Count most_allowed() const;

  /// Sets the verdict from all the rest.
  void decide();
};

/// The worst of their verdicts; `pass` for none.
Verdict worst_verdict(const std::vector<Judgement>& judgements);

/// The change in what the artifacts bring into memory; nothing unless both results have a size.
std::optional<Change> size_change(const Result& before, const Result& after);

/// A judgement for each of the benchmark's budgets, starting with `max_increase` on the `main` event. Throws
/// `could_not_measure` for a budget on something that the results lack.
std::vector<Judgement> judge_budgets(const Benchmark& benchmark, const Result& before, const Result& after,
                                     const EventChange& main, const std::vector<Acceptance>& acceptances);

/// The same for one case, whose own results over so many iterations these are. The size, the output and the peak belong
/// to the benchmark.
std::vector<Judgement> judge_case(const Benchmark& benchmark, const std::string& name, Count iterations,
                                  const Result& before, const Result& after, const std::string& main_event,
                                  const std::vector<Acceptance>& acceptances);

/// As `judge_budgets`, but the events are those outside `cases`.
std::vector<Judgement> judge_outside_cases(const Benchmark& benchmark, const Result& before, const Result& after,
                                           const std::set<std::string>& cases, const std::string& main_event,
                                           const std::vector<Acceptance>& acceptances);

/// The values of the trailers that would accept every failed judgement, and little more: "parse Ir 0.051%".
std::vector<std::string> accepting_trailers(const std::string& benchmark, const std::vector<Judgement>& judgements);

}  // namespace whittle
