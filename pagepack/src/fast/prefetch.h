// In recovery a page is seldom in cache, and waiting for it takes longer than all the work.
//
// What lies just above pd_upper moves whichever tuple was freed, and each line above that is less likely to. Asking for
// the whole tuple area is slower than asking for none: the requests queue ahead of the ones that matter.
//
// These functions must be inlined early, or GCC drops the calls as having no effect.
#pragma once

#include "page.h"

namespace pagepack {

constexpr int cache_line = 64;

// The CPU has only so many misses in flight, so ask for this much before the scan and as much again after it.
constexpr int prefetch_size = 1024;

[[gnu::always_inline]] static inline void prefetch_from(Page& page, int offset) {
  const std::byte* start = bytes_of(page) + (offset < page_size - prefetch_size ? offset : page_size - prefetch_size);
#pragma GCC unroll 16
  for (int at = 0; at < prefetch_size; at += cache_line) __builtin_prefetch(start + at);
}

[[gnu::always_inline]] static inline void prefetch_before_scan(Page& page) {
  // The page spans up to three of the CPU's own. This starts the address translation of the other two.
  __builtin_prefetch(bytes_of(page) + page_size / 2);
  __builtin_prefetch(bytes_of(page) + page_size - 1);
  for (int at = cache_line; at < page.lower; at += cache_line) __builtin_prefetch(bytes_of(page) + at);
  prefetch_from(page, page.upper);
}

[[gnu::always_inline]] static inline void prefetch_after_scan(Page& page) {
  prefetch_from(page, page.upper + prefetch_size);
}

}  // namespace pagepack
