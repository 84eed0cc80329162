#pragma once

#include <string_view>

#include "engine/raw_counts.h"
#include "measure/run_options.h"

namespace whittle::native {

/// Throws `bad_input` for what the engine cannot be told.
raw::Settings settings_for(const RunOptions& options);

std::string_view cpu_name(raw::CpuModel model);

}  // namespace whittle::native
