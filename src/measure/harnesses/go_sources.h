#pragma once

#include "profile/profile.h"

namespace whittle {

/// A Go benchmark that works in batches of `b.N / 1000` does nothing in a few iterations. The counts cannot show that,
/// so this reads the source in the profile.
void warn_of_divided_iterations(Profile& profile, uint32_t iterations);

}  // namespace whittle
