#pragma once

// A run's cost is found in several ways that share little code. By address, it comes from solving flow graphs. By
// thread and region, it comes from weighted sums over each lease. By call path, it comes from running totals that the
// emitted code keeps apart from the banks. A fault in any of them, or a stray store, shows as a disagreement.

#include "engine/launcher/run_totals.h"

namespace whittle::launcher {

/// Throws MalformedBytes where counts are so large that no run can have reached them.
void check_magnitudes(const Profile& profile);

/// Throws unless every way of dividing the cost adds up to the same. That holds only if all threads stopped at exact
/// places.
void cross_check(const Profile& profile, const RunTotals& totals);

}  // namespace whittle::launcher
