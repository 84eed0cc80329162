#pragma once

// Whether one command is faster than another, from rounds in which each ran once, in an order drawn at random.
//
// A round gives one number: the logarithm of the ratio of its two times. If the commands are the same, the draw alone
// decided which got the slower slot, so that number is as likely to be +x as -x, however skewed the noise and however
// the machine drifts. A signed-rank test needs just that.
//
// Stopping at the first significant result would turn luck into wins. `is_settled` therefore looks at the sizes of
// the numbers, which say nothing of their signs, and at the signs only for a result far beyond luck.

#include <span>
#include <string_view>
#include <vector>

namespace whittle::stopwatch {

enum class SpeedVerdict { faster, slower, no_difference };

/// "faster", "slower" or "no-difference".
std::string_view name_of(SpeedVerdict verdict);

struct SpeedComparison {
  double ratio = 1;  ///< The candidate's time over the baseline's, in a typical round.
  double low = 0;    ///< The 95% confidence interval; 0 to infinity after a single round.
  double high = 0;
  SpeedVerdict verdict = SpeedVerdict::no_difference;
  /// The smallest change, as a fraction, that this much noise and this many rounds would show about 9 times in 10.
  double detectable_change = 0;
};

/// Both hold one time for each round.
SpeedComparison compare_rounds(std::span<const double> baseline, std::span<const double> candidate);

/// Compares each later command's times with those of the first.
std::vector<SpeedComparison> compare_with_first(const std::vector<std::vector<double>>& times);

/// Whether more rounds would add little to this comparison.
bool is_settled(std::span<const double> baseline, std::span<const double> candidate);

/// Whether more runs would add little to what is known of a command timed alone.
bool is_settled(std::span<const double> times);

}  // namespace whittle::stopwatch
