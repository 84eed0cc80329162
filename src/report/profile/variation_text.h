#pragma once

// What the summary of a run says about counts that may differ from one run to the next.

#include <string>

#include "analysis/rollup/variation.h"
#include "output/terminal.h"

namespace whittle {

/// After a single run: a line that says that it is repeatable, or names the kinds of varying input that it consumed.
std::string could_vary_line(const Profile& profile, const Terminal& terminal);

/// After `--repeat`: that the runs were identical, or how far the totals and functions spread and the likely causes.
std::string variation_summary(const Profile& profile, const Variation& variation, size_t most_functions,
                              const Terminal& terminal);

/// After `--seeds`: that the runs were identical, or the median and how far the totals and functions spread.
std::string seeds_summary(const SeedVariation& seeds, size_t most_functions, const Terminal& terminal);

}  // namespace whittle
