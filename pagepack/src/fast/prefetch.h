// In recovery a page is seldom in cache, and waiting for it takes longer than all the work.
//
// The CPU has only so many misses in flight, so the order of asking matters. First come the pointers and what lies just
// above pd_upper, which moves whichever tuple was freed; the other tuples are asked for after the scan. Even those
// that will not move are worth it: the server's next step is often to update one of them.
//
// These functions must be inlined early, or GCC drops the calls as having no effect.
#pragma once

#include "page.h"

namespace pagepack {

constexpr int cache_line = 64;
constexpr int early_prefetch_size = 1024;

[[gnu::always_inline]] static inline void prefetch_before_scan(Page& page) {
  const std::byte* bytes = bytes_of(page);
  // The page spans up to three of the CPU's own. This starts the address translation of the other two.
  __builtin_prefetch(bytes + page_size / 2);
  __builtin_prefetch(bytes + page_size - 1);
  for (int at = cache_line; at < page.lower; at += cache_line) __builtin_prefetch(bytes + at);

  constexpr int last_start = page_size - early_prefetch_size;
  const std::byte* start = bytes + (page.upper < last_start ? page.upper : last_start);
#pragma GCC unroll 16
  for (int at = 0; at < early_prefetch_size; at += cache_line) __builtin_prefetch(start + at);
}

// Two lines a turn: one a turn slows a cached page down, and eight a turn a cold one.
[[gnu::always_inline]] static inline void prefetch_after_scan(Page& page) {
  for (ptrdiff_t at = page.upper + early_prefetch_size; at < page_size - cache_line; at += 2 * cache_line) {
    __builtin_prefetch(bytes_of(page) + at);
    __builtin_prefetch(bytes_of(page) + at + cache_line);
  }
}

}  // namespace pagepack
