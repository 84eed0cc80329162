#pragma once

#include "profile/profile.h"

namespace whittle {

/// Throws `MalformedBytes` unless every index is in range, every chain ends, every row has its costs, and no sum of
/// costs can overflow. A profile passes this before it is written and after it is read, so reports need no checks.
void validate(const Profile& profile);

}  // namespace whittle
