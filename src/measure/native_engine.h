#pragma once

#include "measure/measure.h"

namespace whittle {

extern const bool has_native_engine;

/// Runs the command under our own engine, in exactly `environment`, and names what it counted.
Measurement run_native_engine(RunOptions options, Environment environment);

}  // namespace whittle
