#pragma once

#include "analysis/advice/reading.h"
#include "analysis/advice/words.h"

namespace whittle {

using Findings = std::vector<Finding>;

// Each is defined in the file of its name, and leaves `Finding::kind` to the table in advice.cpp.
Findings saved_registers(const Reading& reading);
Findings tiny_function(const Reading& reading);
Findings plt_stubs(const Reading& reading);
Findings one_way_test(const Reading& reading);
Findings test_order(const Reading& reading);
Findings small_copies(const Reading& reading);
Findings short_rep(const Reading& reading);
Findings repeated_strlen(const Reading& reading);
Findings short_lived_allocations(const Reading& reading);
Findings realloc_steps(const Reading& reading);
Findings dynamic_loader(const Reading& reading);
// These two share small_transfers.cpp.
Findings small_reads(const Reading& reading);
Findings small_writes(const Reading& reading);

}  // namespace whittle
