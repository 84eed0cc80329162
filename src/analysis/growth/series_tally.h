#pragma once

// `Ir` counts a `rep movsb` of any length as one instruction, and nothing of what the kernel does. So quadratic work
// can leave it linear, and `Rep` and `Sys` are fitted beside it.

#include <map>

#include "analysis/growth/growth_tally.h"

namespace whittle {

/// A `GrowthTally` of the event that was asked for, and of those that could hide growth from it.
class SeriesTally {
 public:
  explicit SeriesTally(const std::string& name) : name_(name), asked_(name) {}

  void add(Count size, const Profile& profile, std::string_view event, Count iterations);
  [[nodiscard]] size_t sizes() const { return asked_.sizes(); }
  [[nodiscard]] GrowthSeries result() const;

 private:
  std::string name_;
  GrowthTally asked_;
  std::map<std::string_view, GrowthTally> others_;
};

}  // namespace whittle
