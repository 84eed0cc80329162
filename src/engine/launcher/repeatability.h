#pragma once

#include "engine/launcher/run_totals.h"
#include "engine/protocol/arena.h"

namespace whittle::launcher {

/// Sets `repeatable` in a profile that is otherwise whole, and warns of the reason where a hermetic run is not. A run
/// that took turns also loses the varying inputs that turns put in order.
void judge_repeatability(Profile& profile, const protocol::Header& header, const RunTotals& totals);

}  // namespace whittle::launcher
