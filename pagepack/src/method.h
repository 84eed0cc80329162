// What the operations ask of a strategy.
#pragma once

#include "page.h"

namespace pagepack {

// The order of the tuples after packing, from the end of the page down.
enum class Order {
  physical,  // as they lay before: up to PostgreSQL 13
  pointer,   // by item number: from 14
};

// Whether a line pointer may lack a tuple: yes on heap and BRIN pages, not on those of indexes that renumber.
enum class Gaps { allowed, refused };

struct Compaction {
  const LinePointer* pointers;  // The page's own or an edited copy. Readable for 64 bytes past the last.
  int count;
  Order order;
  Gaps gaps;
};

constexpr int corrupt = -1;

// The one routine behind heap repair and the bulk deletes. It packs the tuples against pd_special, sets pd_upper, and
// stores the pointers in the page with their new offsets, the unused ones zeroed. It returns how many are unused, or
// `corrupt` with the page untouched.
using Compact = int(Page& page, const Compaction& job);

// The two halves of a single delete; see fast/slide.h.
struct Slider {
  bool (*can_slide)(const Page& page, LinePointer victim, Gaps gaps);
  void (*slide)(Page& page, LinePointer victim);
};

struct Method {
  Compact* compact;
  const Slider* slider;
  bool gives_physical_order;
  bool gives_pointer_order;
};

Compact compact_by_generic_qsort, compact_by_small_record, compact_by_skipping_moves, compact_by_inlined_quicksort,
    compact_by_insertion_sort, compact_by_radix_sort, compact_by_bucket_sort, compact_by_scratch_buffer;

Compact compact_portable, compact_avx2, compact_avx512;
extern const Slider portable_slider, avx2_slider, avx512_slider;

}  // namespace pagepack
