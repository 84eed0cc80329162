#pragma once

// The output files as Valgrind's tools lay them out, since scripts read their headers and rely on their options.

#include "valgrind/part_costs.h"

namespace whittle::valgrind {

std::string cachegrind_output(const ProgramRun& program, const PartCosts& costs, const Profile& whole,
                              const Arguments& arguments);

/// With `starts_file` false, the text is to follow that of an earlier part.
std::string callgrind_output(const ProgramRun& program, const Part& part, const PartCosts& costs, const Profile& whole,
                             const Arguments& arguments, bool starts_file);

}  // namespace whittle::valgrind
