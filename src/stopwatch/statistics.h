#pragma once

#include <optional>
#include <span>
#include <vector>

namespace whittle::stopwatch {

// Every function here needs at least one value.

double mean(std::span<const double> values);

/// The sample standard deviation; nothing for a single value.
std::optional<double> standard_deviation(std::span<const double> values);

/// The value below which `fraction` of the values lie, interpolated.
double quantile(std::vector<double> values, double fraction);

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

/// The standard deviation of the bulk of the values, which outliers do not move: the scaled median absolute deviation.
double robust_deviation(std::vector<double> values);

/// An estimate with its 95% confidence interval. The ends are infinite where the data give none.
struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;

  [[nodiscard]] double half_width() const { return (high - low) / 2; }
};

/// The centre of the distribution that `values` come from: the Hodges-Lehmann estimate, with the interval that
/// inverts Wilcoxon's signed-rank test. That assumes symmetry and nothing else. Fewer than six values cannot reach
/// 95% by ranks, and get Student's interval for the mean.
Interval centre_of(std::vector<double> values);

}  // namespace whittle::stopwatch
