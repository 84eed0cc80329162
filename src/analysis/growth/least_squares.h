#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <span>

namespace whittle {

/// A number for each size, or for each term. Thousands of lines are each fitted hundreds of times, so the usual few
/// stay off the heap.
using Samples = absl::InlinedVector<double, 12>;

struct LeastSquares {
  Samples coefficients;
  /// The standard error of each coefficient, were the later ones known. Their product is the volume that the data
  /// leave open.
  Samples errors;
  double chi_squared = 0;
};

/// The sum of `columns` that is nearest to `values`, each of which has the standard deviation in `deviations`. Nothing
/// if one column is a sum of the others.
std::optional<LeastSquares> least_squares(std::span<const Samples> columns, const Samples& values,
                                          const Samples& deviations);

}  // namespace whittle
