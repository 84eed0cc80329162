#include "stopwatch/comparison.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stopwatch/statistics.h"

namespace whittle::stopwatch {
namespace {

/// Enough precision: a confidence interval of ±0.5%, or of a tenth of the change.
constexpr double wanted_half_width = 0.005;
constexpr double wanted_share_of_change = 0.1;

/// A coarse clock can give a time of zero, which has no logarithm.
double log_time(double seconds) { return std::log(std::max(seconds, 1e-9)); }

std::vector<double> log_ratios(std::span<const double> baseline, std::span<const double> candidate) {
  std::vector<double> ratios(baseline.size());
  std::ranges::transform(baseline, candidate, ratios.begin(),
                         [](double first, double second) { return log_time(second) - log_time(first); });
  return ratios;
}

/// The half width that the interval would have if there were no change. It depends on no value's sign.
double blind_half_width(std::vector<double> values) {
  const size_t count = values.size();
  for (size_t index = 0; index < count; ++index) values.push_back(-values[index]);
  return centre_of(std::move(values)).half_width() * std::sqrt(2.0);
}

}  // namespace

std::string_view name_of(SpeedVerdict verdict) {
  if (verdict == SpeedVerdict::no_difference) return "no-difference";
  return verdict == SpeedVerdict::faster ? "faster" : "slower";
}

SpeedComparison compare_rounds(std::span<const double> baseline, std::span<const double> candidate) {
  // The half width is 1.96 standard errors. A change of 1.645 more clears it 19 times in 20 under normal noise;
  // the stalls of real machines bring that down to about 9 in 10.
  constexpr double detectable_half_widths = (1.96 + 1.645) / 1.96;
  const Interval change = centre_of(log_ratios(baseline, candidate));
  SpeedComparison comparison{.ratio = std::exp(change.estimate),
                             .low = std::exp(change.low),
                             .high = std::exp(change.high),
                             .detectable_change = std::expm1(detectable_half_widths * change.half_width())};
  if (comparison.low > 1) comparison.verdict = SpeedVerdict::slower;
  if (comparison.high < 1) comparison.verdict = SpeedVerdict::faster;
  return comparison;
}

std::vector<SpeedComparison> compare_with_first(const std::vector<std::vector<double>>& times) {
  std::vector<SpeedComparison> comparisons;
  for (size_t index = 1; index < times.size(); ++index) comparisons.push_back(compare_rounds(times[0], times[index]));
  return comparisons;
}

bool is_settled(std::span<const double> baseline, std::span<const double> candidate) {
  constexpr size_t fewest_rounds_beyond_luck = 10;
  const std::vector<double> ratios = log_ratios(baseline, candidate);
  if (blind_half_width(ratios) <= wanted_half_width) return true;
  const Interval change = centre_of(ratios);
  return ratios.size() >= fewest_rounds_beyond_luck &&
         change.half_width() <= wanted_share_of_change * std::abs(change.estimate);
}

bool is_settled(std::span<const double> times) {
  std::vector<double> logarithms(times.size());
  std::ranges::transform(times, logarithms.begin(), log_time);
  return centre_of(std::move(logarithms)).half_width() <= wanted_half_width;
}

}  // namespace whittle::stopwatch
