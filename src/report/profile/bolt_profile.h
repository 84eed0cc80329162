#pragma once

// BOLT's fdata format has a line for each edge: the origin and the destination, each as a 1, a function and an offset
// in hexadecimal, then the mispredictions and the count.
//
//   1 parse 1b 1 parse cb 0 91
//   0 [unknown] 0 1 compare/1 0 0 122
//
// BOLT drops all counts of a function if one of its edges is not in the graph that BOLT finds there.

#include "analysis/feedback/transfers.h"

namespace whittle {

std::string bolt_text(std::span<const Transfer> transfers, const ElfFile& file,
                      const std::optional<ElfFile>& debug_file, const SymbolTable& symbols);

}  // namespace whittle
