#pragma once

// A count is exact, yet an edit can move it without adding work. This finds out how much of a change is such noise, by
// measuring both sides again:
//
// 1. If the C library's string routines moved enough to decide the matter either way, with `--string-work`, which
//    charges them by their inputs alone.
// 2. If the change is still over, or would be but for functions that fell, under further seeds and with `--scatter`, as
//    sampling.h decides. That varies hash seeds, the schedule of threads and every address.

#include "project/gate/code_changes.h"
#include "project/gate/contenders.h"
#include "project/gate/part.h"
#include "project/gate/verdict.h"

namespace whittle {

/// "Did the sum of these events rise by more than so much in this part?"
struct Question {
  const Part* part;
  std::vector<std::string> events;
  Count change = 0;
  Count most_allowed = 0;
  Noise noise;  ///< The answer.
};

/// The noise in one benchmark's changes. All that it is given must outlive it.
class NoiseFinder {
 public:
  NoiseFinder(const Benchmark& benchmark, Sides<const Profile*> profiles)
      : benchmark_(benchmark), profiles_(profiles) {}

  /// Whether `answer` has any work to do for this question.
  [[nodiscard]] bool is_in_doubt(const Question& question) const;
  /// Runs that `answer` will most likely make for a change that is over.
  [[nodiscard]] std::vector<Benchmark> likely_reruns() const;

  /// `reruns` is null where there is nothing but the profiles. A run that fails adds a warning, and leaves the noise
  /// as far as it is known by then.
  void answer(std::span<Question> questions, const Reruns* reruns, std::vector<std::string>& warnings) const;

 private:
  [[nodiscard]] bool layout_could_decide(const Question& question) const;
  [[nodiscard]] bool seed_could_decide(const Question& question) const;
  [[nodiscard]] bool can_vary_seed() const;
  [[nodiscard]] size_t least_seeds() const;
  [[nodiscard]] Benchmark with_string_work() const;
  [[nodiscard]] Benchmark under_further_seed(uint64_t number) const;
  void discount_layout(std::span<Question> questions, const Reruns* reruns, std::vector<std::string>& warnings) const;
  void discount_allocator(std::span<Question> questions) const;
  void discount_seeds(std::span<Question> questions, const Reruns& reruns, std::vector<std::string>& warnings) const;
  void withdraw_what_does_not_repeat(std::span<Question> questions, const Reruns& reruns,
                                     std::vector<std::string>& warnings) const;

  const Benchmark& benchmark_;
  Sides<const Profile*> profiles_;
  mutable std::optional<Sides<CostsByCode>> functions_;  ///< Made when first needed.
};

}  // namespace whittle
