#pragma once

// Whether a change is the edit's or the seed's. The edit's shows under every seed. This is arithmetic alone.
//
// Most programs give the same count under any seed, and two more are enough to see that. In the others the seed mostly
// moves a few lines, such as the loop that walks a hash chain, and often by more than the budget. A mean of totals
// would need hundreds of seeds to see through that, so each line is taken by itself:
//
//     seed                 1       2       3       4
//     the added line    +200    +200    +200    +200      steady: the edit's
//     the hash chain    +610    -480     -90    +230      unsteady: the seed's
//
// The steady lines decide. The sum of the others counts too if its mean is clearly not zero, and more seeds are taken
// while it hints at that. The samples are looked at when there are 4, 8, 16 and 32 of them.

#include <span>

#include "project/gate/code_changes.h"

namespace whittle {

/// Both sides, measured under one more seed.
struct Sample {
  CodeCosts changes;
  Count wander = 0;  ///< How far either side's own count is from what it was under the first seed.
};

enum class SeedFinding : uint8_t {
  needs_more,
  stands,  ///< The first change is as good as any.
  over,
  within,
  undecided,  ///< It may be over, but the seeds matter too much to tell.
};

struct Weighing {
  SeedFinding finding = SeedFinding::needs_more;
  Count change = 0;                             ///< What the edit is believed to have made.
  Count mean = 0;                               ///< Of all lines together.
  Count margin = 0;                             ///< How far that may be from its true value, at 99.5% confidence.
  std::vector<std::string> unsteady_functions;  ///< The one that varied most first.
};

/// `first` is the change under the benchmark's own seed. No finding is made from fewer than `least` samples.
Weighing weigh_seeds(Count first, std::span<const Sample> samples, Count most_allowed, size_t least);

}  // namespace whittle
