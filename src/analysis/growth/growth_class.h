#pragma once

#include <cstdint>
#include <string>

namespace whittle {

enum class GrowthKind : uint8_t {
  constant,
  logarithmic,
  linear,
  n_log_n,
  quadratic,
  n_squared_log_n,
  cubic,
  power,  ///< Of n, and not near any of the above.
  exponential,
  irregular,  ///< No curve describes the costs.
};

/// The term that decides a cost at large sizes.
struct GrowthClass {
  GrowthKind kind = GrowthKind::irregular;
  double power = 0;  ///< For `GrowthKind::power` alone.

  /// Higher for a class that ends up costing more. All powers between two whole ones are equal, since the lines of one
  /// algorithm never have quite the same.
  [[nodiscard]] double rank() const;
  [[nodiscard]] bool is_faster_than_input() const;
  /// "constant", "n log n", "n^2", "n^1.5".
  [[nodiscard]] std::string name() const;
};

}  // namespace whittle
