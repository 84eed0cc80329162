#pragma once

#include <span>

#include "analysis/growth/growth.h"

namespace whittle {

/// No takeover is given beyond this multiple of the largest size.
constexpr Count takeover_reach = 1'000'000;

/// Sets `takeover` in the rows that outgrow the input. Together, the rows must have the whole cost.
///
/// A row is held against what grows more slowly, and not against all the rest. Otherwise no line of a quadratic loop
/// would ever take over, as the others keep pace with it. The lower terms of its own cost count against it too: a
/// function that is 99% linear has not taken over by being large.
void find_takeovers(std::span<GrowthRow> rows, std::span<const Count> sizes);

}  // namespace whittle
