#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "profile/cost_table.h"

namespace whittle {

/// How far a number may rise: by a share of what it was, or by a fixed amount.
class Limit {
 public:
  static Limit percent(double percent);
  static Limit amount(Count amount) { return {amount, false}; }
  /// Reads "0.1%", "5000" or "1,000,000". Returns nothing for other text.
  static std::optional<Limit> parse(std::string_view text);

  /// The largest rise from `before` that is within the limit.
  [[nodiscard]] Count allowance(Count before) const { return allowance(before, 1); }
  /// The same for the cost of several iterations, where an amount is for each of them.
  [[nodiscard]] Count allowance(Count before, Count iterations) const;
  [[nodiscard]] std::string text() const;

 private:
  Limit(Count value, bool relative) : value_(value), relative_(relative) {}

  Count value_;  ///< A share is in parts per trillion, so that a rise of exactly the limit is judged exactly.
  bool relative_;
};

}  // namespace whittle
