#pragma once

#include "engine/translate/fragment.h"

namespace whittle::engine {

/// Puts a hot fragment's blocks in the order in which the fewest branches are taken: the busiest edges join their
/// blocks into chains (Pettis and Hansen, 1990). The chains go in the order of their first blocks' `ranks`, but those
/// in which no block has `busy_runs` go last.
void lay_out(Fragment& fragment, std::span<const uint32_t> ranks, float busy_runs);

}  // namespace whittle::engine
