// By modified Gram-Schmidt. The normal equations would square the condition of columns as alike as n and n log n, and
// lose the last digits of a count, which are what tells an exact fit from a close one.

#include "analysis/growth/least_squares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace whittle {
namespace {

double dot(const Samples& left, const Samples& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

Samples divided(Samples values, const Samples& by) {
  std::ranges::transform(values, by, values.begin(), std::divides());
  return values;
}

/// Takes out of `values` all that lies along each of the unit vectors, and returns how much that was.
Samples take_out(Samples& values, std::span<const Samples> directions) {
  Samples lengths;
  for (const Samples& direction : directions) {
    const double length = lengths.emplace_back(dot(values, direction));
    for (size_t row = 0; row < values.size(); ++row) values[row] -= length * direction[row];
  }
  return lengths;
}

}  // namespace

std::optional<LeastSquares> least_squares(std::span<const Samples> columns, const Samples& values,
                                          const Samples& deviations) {
  constexpr double least_independence = 1e-11;
  LeastSquares solution;
  absl::InlinedVector<Samples, 4> directions;
  absl::InlinedVector<Samples, 4> overlaps;
  for (const Samples& column : columns) {
    Samples direction = divided(column, deviations);
    const double whole_length = std::sqrt(dot(direction, direction));
    overlaps.push_back(take_out(direction, directions));
    const double length = std::sqrt(dot(direction, direction));
    if (length <= least_independence * whole_length) return std::nullopt;
    for (double& each : direction) each /= length;
    directions.push_back(std::move(direction));
    solution.errors.push_back(1 / length);
  }
  Samples residuals = divided(values, deviations);
  solution.coefficients = take_out(residuals, directions);
  solution.chi_squared = dot(residuals, residuals);
  for (size_t column = columns.size(); column-- > 0;) {
    const double coefficient = solution.coefficients[column] *= solution.errors[column];
    for (size_t earlier = 0; earlier < column; ++earlier) {
      solution.coefficients[earlier] -= coefficient * overlaps[column][earlier];
    }
  }
  return solution;
}

}  // namespace whittle
