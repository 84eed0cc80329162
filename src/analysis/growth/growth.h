#pragma once

// What `whittle growth` found: for each series of runs or cases, how every line and function grows.

#include <optional>
#include <string>
#include <vector>

#include "analysis/growth/fit.h"
#include "profile/profile.h"

namespace whittle {

/// Where the steep part of a cost comes to as much as everything in the run that grows more slowly.
struct Takeover {
  Count size = 0;  ///< One of the measured sizes if it has happened, and else an estimate of two digits.
  Curve steep;
  Curve slower;
};

/// A line or a function. It names its code in words, since each size has a profile with tables of its own.
struct GrowthRow {
  std::string function;
  std::string file;  ///< Empty where it is unknown, as are the next two.
  std::string object;
  std::string source;  ///< The text of the line.
  uint32_t line = 0;   ///< Of a function, where it is defined.
  std::vector<Count> costs;
  GrowthFit fit;
  std::optional<Takeover> takeover;  ///< Only for a row that outgrows the input, and only if that size is within reach.
};

struct GrowthSeries {
  std::string name;  ///< The command, or the name of the cases, with "{n}" for the size.
  std::string event;
  std::vector<Count> sizes;        ///< In rising order.
  std::vector<std::string> cases;  ///< One for each size, or none for whole runs.
  GrowthRow total;
  std::vector<GrowthRow> lines;  ///< Steepest first, then certain, then costly. Those without an exponent come last.
  std::vector<GrowthRow> functions;
  /// Beside `Ir`: the events that count work it does not show, each with only the rows that outgrow the input, or may.
  /// An event without such a row is left out.
  std::vector<GrowthSeries> other_events;

  /// Of the whole cost at the largest size.
  [[nodiscard]] double share_of(const GrowthRow& row) const {
    return total.costs.back() == 0 ? 0
                                   : static_cast<double>(row.costs.back()) / static_cast<double>(total.costs.back());
  }
  [[nodiscard]] bool has_taken_over(const GrowthRow& row) const {
    return row.takeover && row.takeover->size <= sizes.back();
  }
};

struct Growth {
  std::string event;
  std::vector<GrowthSeries> series;
  Profile last_run;  ///< For its folder and its conditions.
  std::vector<std::string> warnings;
  /// Why the sizes stop short of those that were asked for; empty if they do not.
  std::string failure;
};

}  // namespace whittle
