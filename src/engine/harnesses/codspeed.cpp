// Programs written for CodSpeed need no driver. Once `RUNNING_ON_VALGRIND` has said yes, they warm each benchmark, and
// then zero, start, stop and dump by Callgrind's requests.

#include "engine/harnesses/harness.h"

namespace whittle::harnesses {
namespace {

constexpr auto signs = std::to_array<std::string_view>({"instrument_hooks_", "8codspeed"});
// Their libraries measure nothing unless they find the variables that CodSpeed's own runner sets.
constexpr auto environment =
    std::to_array<std::string_view>({"CODSPEED_ENV=runner", "CODSPEED_RUNNER_MODE=instrumentation", "LD_BIND_NOW=1",
                                     "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1"});

}  // namespace

constexpr Description codspeed{
    .harness = protocol::Harness::codspeed, .title = "CodSpeed", .signs = signs, .environment = environment};

}  // namespace whittle::harnesses
