#pragma once

#include "base/environment.h"
#include "measure/run_options.h"

namespace whittle {

/// Settles what `auto` means, and adds the harness's own arguments and variables. `options` must have its `executable`.
/// Throws `uncountable` where `auto` recognises nothing.
void prepare_for_harness(RunOptions& options, Environment& environment);

}  // namespace whittle
