#pragma once

// A case is judged on the cost of all its iterations, which is exact, and shown for one of them, which is rounded.

#include "analysis/diff/diff.h"

namespace whittle {

/// The difference is rounded by itself, so that none is shown where there is none, and changes keep their order.
Change per_iteration(const Change& change, Count iterations);
ProfileDiff per_iteration(ProfileDiff diff, Count iterations);

/// For the profiles of one case. Scales the one with fewer iterations to the other's, and returns that number.
Count even_out_iterations(Profile& before, Profile& after);

}  // namespace whittle
