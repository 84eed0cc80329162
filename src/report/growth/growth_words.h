#pragma once

// What the terminal and the page both say about growth.

#include <string>

#include "analysis/growth/growth.h"

namespace whittle {

/// "2 lines and 1 function grow faster than the input", or "In Rep, 1 line grows faster than the input".
std::string growth_headline(const GrowthSeries& series);

/// Whether a row is known to outgrow the input, or may do so and is large or steep enough for that to matter.
bool deserves_mention(const GrowthSeries& series, const GrowthRow& row);

/// "already", "420,000", or "420,000?" where the class is in doubt. Empty for a row that does not outgrow the input.
std::string takeover_text(const GrowthSeries& series, const GrowthRow& row);

/// "src/a.c:7", or failing that the file or the object.
std::string place_text(const Growth& growth, const GrowthRow& row);

}  // namespace whittle
