#pragma once

// The counts of an object by line of source, as clang wants them.
//
// Within one copy of a function, a line has run as often as its most frequent instruction. Copies that clang cannot
// tell apart add up, as do an unrolled loop, times its factor, and the loop for its remainder. A line that has code and
// never ran is listed with 0, since clang guesses at one that is missing.

#include "analysis/feedback/transfers.h"
#include "formats/llvm_sample_writer.h"
#include "symbols/dwarf/code_positions.h"

namespace whittle {

struct SampledObject {
  SampleProfile profile;
  Count instructions = 0;
  Count undescribed = 0;  ///< Those of them that ran in functions with no name or line in the debug information.
  bool has_discriminators = false;
  std::vector<std::string> shared_names;  ///< Each is the name of several functions, whose counts are mixed.
};

SampledObject sample_lines(const ObjectCounts& counts, const CodeMap& code, std::span<const Transfer> transfers,
                           CodePositions& positions);

}  // namespace whittle
