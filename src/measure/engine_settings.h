#pragma once

#include "engine/protocol/settings.h"
#include "measure/run_options.h"

namespace whittle {

/// Throws `bad_input` for what the engine cannot be told.
protocol::Settings settings_for(const RunOptions& options);

}  // namespace whittle
