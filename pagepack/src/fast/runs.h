// The result of the one pass over the line pointers.
//
// Packed in pointer order, a tuple goes to pd_special less the running sum of sizes. Its shift is how far that moves
// it. Tuples that are neighbours both before and after have the same shift, and form a run that moves as one. Here
// item 2 was pruned and its pointer used again for a new tuple at the bottom:
//
//     item        1     2     3     4     5
//     size      128    64   128   128   128
//     offset   8064  7488  7808  7680  7552
//     goes to  8064  8000  7872  7744  7616
//     shift       0   512    64    64    64        three runs; the first stays where it is
//
// Real pages have hundreds of pointers but a handful of runs, so whatever can be done by run is: the pass checks
// nothing, because a run that lies in the tuple area vouches for all of its tuples.
#pragma once

#include "method.h"

namespace pagepack {

constexpr int widest_vector = 16;  // In pointers. Vectors are stored whole, so arrays have this much to spare.

// A run ends, after packing, at `top`, and starts at the next run's top.
struct [[gnu::may_alias]] Run {
  uint16_t top;
  int16_t shift;
};

// No tuple of a page whose sizes add up can have this shift.
constexpr int no_shift = page_size + 1;

struct Plan {
  alignas(64) LinePointer pointers[max_items + widest_vector];  // As they will be.
  Run runs[max_items + widest_vector];
  int run_count;
  int upper;  // The new pd_upper. Below the old one, the page is corrupt and the arrays are nonsense.
  int used;
  int tuples;
};

static inline int size_of(const Run* run) { return run[0].top - run[1].top; }
static inline int target_of(const Run* run) { return run[1].top; }
static inline int source_of(const Run* run) { return run[1].top - run[0].shift; }

}  // namespace pagepack
