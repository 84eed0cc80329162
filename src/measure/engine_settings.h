#pragma once

#include "engine/protocol/settings.h"
#include "measure/run_options.h"

namespace whittle {

/// `options.settings`, completed from the other options and from WHITTLE_DISABLE. Throws `bad_input` for names that do
/// not fit, or are unknown.
protocol::Settings settings_for(const RunOptions& options);

}  // namespace whittle
