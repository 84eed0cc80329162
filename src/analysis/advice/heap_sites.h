#pragma once

// What `--heap` saw, at the user's lines, with the instructions that it cost.

#include <map>

#include "analysis/advice/reading.h"

namespace whittle {

struct HeapLine {
  HeapCounts counts;
  Count cost = 0;           ///< The most that doing without those calls could save.
  Count wrapping_cost = 0;  ///< The part of that in the user's own wrappers of the allocator.
  Count own_cost = 0;       ///< Of the line's own calls that led there, with all else that they did.
  bool is_direct = true;    ///< No library stands between the line and the function that was watched.
};

/// Empty without `--heap`. An allocation stands at the caller of a wrapper such as `xmalloc`, if that is on record.
std::map<OwnLine, HeapLine> heap_lines(const Reading& reading, HeapAction action);

/// How many of the calls were for `bytes` or fewer, which must be one of `size_class_limits`.
Count calls_up_to(const HeapCounts& counts, uint64_t bytes);

}  // namespace whittle
