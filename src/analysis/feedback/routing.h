#pragma once

// Where indirect jumps went, from how often each ran and how often each of its possible targets was reached.
//
//   jump A ran 10 times, and can go to x or y        x was reached 4 times
//   jump B ran  5 times, and can go to y or z        y 8 times, and z 3 times
//
// Only A leads to x, so A went there 4 times and to y 6 times, which leaves B with 2 for y and 3 for z. The answer is
// certain unless jumps and targets form a ring, as when two jumps share two targets. Of the answers that fit, the one
// is then chosen in which the jumps are most alike. The totals of each jump and each target are still right.

#include <limits>
#include <span>
#include <vector>

#include "profile/profile.h"

namespace whittle {

struct Route {
  Index source = no_index;
  Index target = no_index;
  Count most = std::numeric_limits<Count>::max();
  /// What it is thought to carry. It gives that up only as far as the totals demand.
  Count first = 0;
};

/// A count for each route. Together they carry as much as they can, with no more than its `supply` leaving any source,
/// and no more than its `demand` reaching any target.
std::vector<Count> counts_of_routes(std::span<const Route> routes, std::vector<Count> supply,
                                    std::vector<Count> demand);

}  // namespace whittle
