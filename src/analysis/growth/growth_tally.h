#pragma once

#include <map>
#include <tuple>

#include "analysis/growth/growth.h"
#include "analysis/rollup/rollup.h"

namespace whittle {

/// Takes the profiles of a series one by one, so that only one is in memory at a time.
class GrowthTally {
 public:
  explicit GrowthTally(std::string name) { series_.name = std::move(name); }

  /// Sizes come in rising order. Costs are divided by `iterations`. Throws `bad_input` if the profile lacks the event.
  void add(Count size, const Profile& profile, std::string_view event, Count iterations = 1);
  [[nodiscard]] size_t sizes() const { return series_.sizes.size(); }

  /// Fits every row. It needs two sizes or more.
  [[nodiscard]] GrowthSeries result() const;

 private:
  /// A file and a line; or else a file, a function and its object.
  using Key = std::tuple<std::string, uint32_t, std::string, std::string>;
  using Rows = std::map<Key, GrowthRow>;

  void add_rows(Rows& rows, const Profile& profile, const Rollup& rollup, Count iterations) const;

  GrowthSeries series_;
  Count least_excess_ = 0;
  Rows lines_;
  Rows functions_;
};

}  // namespace whittle
