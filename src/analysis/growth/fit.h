#pragma once

// The verdict on one cost that was measured at several sizes.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/growth/curve.h"
#include "analysis/growth/growth_class.h"
#include "profile/cost_table.h"

namespace whittle {

/// Whether a cost grows faster than the input.
enum class Outgrows : uint8_t { no, maybe, yes };

struct GrowthFit {
  GrowthClass growth;               ///< The likeliest.
  std::vector<GrowthClass> rivals;  ///< Others that the costs do not rule out, the likeliest first.
  bool is_certain = false;          ///< Never with rivals, nor from two sizes with different costs.
  Outgrows outgrows = Outgrows::no;
  bool is_only_bent = false;  ///< Nothing but a slight bend, which noise often gives too, makes it `maybe`.
  /// The slope on a log-log plot: of the leading term, or of the costs themselves where classes are about as likely,
  /// but never steeper than the classes allow. An irregular cost has none.
  std::optional<double> exponent;
  Curve curve;

  /// "n^2", "n log n or n^2", or with two sizes "n^2?".
  [[nodiscard]] std::string text() const;
  /// The rank of the mildest class that it may have.
  [[nodiscard]] double least_rank() const;
};

/// Counts that exceed a linear cost by less than this are never called faster than the input: 3, 12, 48 is as likely to
/// be chance.
Count least_excess_of(std::string_view event);

/// There are two sizes or more, above zero and in rising order, and a cost for each.
GrowthFit fit_growth(std::span<const Count> sizes, std::span<const Count> costs, Count least_excess);

}  // namespace whittle
