#pragma once

// Picks the counter of the processor that whittle was built for. The rest of the clock tester is the same for all.

#include "clock/cpu_counter.h"

namespace whittle::clock {

/// What the CPU says of its counter, and the ways to read it. Its rate is not measured yet, nor its clocks scaled.
std::optional<CpuCounter> describe_host_counter();

/// Whether that counter is a TSC, the only kind that PostgreSQL reads by itself.
bool host_counter_is_tsc();

}  // namespace whittle::clock
