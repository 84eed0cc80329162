#include "stopwatch/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

namespace whittle::stopwatch {
namespace {

constexpr double tail_probability = 0.025;
constexpr double normal_quantile_975 = 1.959964;
constexpr size_t fewest_values_for_ranks = 6;
constexpr size_t most_values_for_exact_ranks = 100;

Interval student_interval(std::span<const double> values) {
  const double centre = mean(values);
  double half_width = std::numeric_limits<double>::infinity();
  if (const auto deviation = standard_deviation(values)) {
    const auto count = static_cast<double>(values.size());
    const double critical = boost::math::quantile(boost::math::students_t(count - 1), 1 - tail_probability);
    half_width = critical * *deviation / std::sqrt(count);
  }
  return {centre, centre - half_width, centre + half_width};
}

/// The largest sum of ranks that fair signs on the ranks 1 to `count` reach or stay under with probability 2.5%.
uint64_t critical_rank_sum(size_t count) {
  const uint64_t largest_sum = count * (count + 1) / 2;
  if (count > most_values_for_exact_ranks) {
    const double deviation = std::sqrt(static_cast<double>(largest_sum) * static_cast<double>(2 * count + 1) / 12);
    return static_cast<uint64_t>(static_cast<double>(largest_sum) / 2 - normal_quantile_975 * deviation - 0.5);
  }
  std::vector<double> probability(largest_sum / 2 + 1);
  probability[0] = 1;
  for (size_t rank = 1; rank <= count; ++rank) {
    for (size_t sum = probability.size(); sum-- > 0;) {
      probability[sum] = (probability[sum] + (sum >= rank ? probability[sum - rank] : 0)) / 2;
    }
  }
  std::partial_sum(probability.begin(), probability.end(), probability.begin());
  return std::ranges::upper_bound(probability, tail_probability) - probability.begin() - 1;
}

/// How many averages of two of the sorted values, each with itself included, are at most `limit`.
uint64_t pair_averages_up_to(std::span<const double> sorted, double limit) {
  uint64_t count = 0;
  size_t end = sorted.size();
  for (size_t first = 0; first < end; ++first) {
    while (end > first && (sorted[first] + sorted[end - 1]) / 2 > limit) --end;
    count += end - first;
  }
  return count;
}

/// The pair average at `index` in rising order, found by bisection because there are too many to list.
double pair_average_at(std::span<const double> sorted, uint64_t index) {
  double below = sorted.front();
  if (pair_averages_up_to(sorted, below) > index) return below;
  double above = sorted.back();
  // Start at zero where that is inside, so that ties there come out as exactly zero.
  double middle = below < 0 && above > 0 ? 0 : std::midpoint(below, above);
  for (int step = 0; step < 50; ++step) {
    if (pair_averages_up_to(sorted, middle) > index) {
      above = middle;
    } else {
      below = middle;
    }
    middle = std::midpoint(below, above);
  }
  return above;
}

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::optional<double> standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], position - static_cast<double>(below));
}

double robust_deviation(std::vector<double> values) {
  constexpr double normal_scale = 1.4826;
  const double centre = median(values);
  for (double& value : values) value = std::abs(value - centre);
  return normal_scale * median(std::move(values));
}

Interval centre_of(std::vector<double> values) {
  if (values.size() < fewest_values_for_ranks) return student_interval(values);
  std::ranges::sort(values);
  const uint64_t last = values.size() * (values.size() + 1) / 2 - 1;
  const uint64_t cut = critical_rank_sum(values.size());
  return {std::midpoint(pair_average_at(values, last / 2), pair_average_at(values, (last + 1) / 2)),
          pair_average_at(values, cut), pair_average_at(values, last - cut)};
}

}  // namespace whittle::stopwatch
