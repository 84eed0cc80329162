#pragma once

#include <optional>
#include <string>
#include <vector>

#include "project/gate/comparison.h"

namespace whittle {

struct Bisection {
  std::string benchmark;
  std::string event;
  Change whole;  ///< The change from the good commit to the bad.
  /// The commit with the largest part of that change, after any broken ones that come just before it. None where
  /// nothing changed.
  std::vector<Commit> culprits;
  size_t commits = 0;  ///< How many were searched.
  size_t probes = 0;
  std::optional<RevisionComparison> comparison;  ///< Compares the commit before the culprits with the last of them.
};

struct BisectOptions {
  std::string good;
  std::string bad;
  std::string event{name_of("Ir"_event)};
  Reuse reuse = Reuse::all;
};

/// Of several benchmarks, follows the one that moved most. Throws `could_not_measure` where an end is broken.
Bisection bisect(Config config, const BisectOptions& options, const ActivityObserver& observer);

}  // namespace whittle
