// Takes the place of native_engine.cpp in a build with WHITTLE_ENGINE=OFF.

#include "base/error.h"
#include "measure/native_engine.h"
#include "measure/stretches_engine.h"

namespace whittle {

const bool has_native_engine = false;

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one changes them.
Measurement run_native_engine(RunOptions /*options*/, Environment /*environment*/) {
  throw bad_input("this whittle was built without its native engine, which needs x86-64; use --engine cachegrind");
}

StretchedRun measure_stretches(const RunOptions& /*options*/, const protocol::ValgrindSettings& /*valgrind*/) {
  throw bad_input("this whittle was built without its native engine, which needs x86-64; use Valgrind itself");
}

}  // namespace whittle
