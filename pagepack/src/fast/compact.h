// The fast path, less the pass over the pointers (see runs.h), which each instruction set supplies.
#pragma once

#include "fast/move.h"
#include "fast/prefetch.h"
#include "fast/runs.h"
#include "occupancy.h"

namespace pagepack {

// With more runs than this out of order, copying all the tuples aside is cheaper than choosing which to.
constexpr int most_runs_to_untangle = 12;

// Whether each run lies below the one before it, so that none overlap and all move up.
static inline bool are_in_order(const Run* first, const Run* end) {
  int shift = 0;
  for (const Run* run = first; run != end; shift = run++->shift) {
    if (run->shift < shift || run->shift % alignment != 0) return false;
  }
  return true;
}

template <int width>
static inline void move_in_order(std::byte* bytes, const Run* first, const Run* end) {
  for (const Run* run = first + (first != end && first->shift == 0); run != end; ++run) {
    move<width>(bytes + target_of(run), bytes + source_of(run), size_of(run));
  }
}

// Whether a few runs are all in the tuple area and apart. Each has a lane, and a test that fails leaves a sign bit.
template <int width>
static inline bool are_sound(const Page& page, const Run* first, const Run* end) {
  constexpr int lanes = width / sizeof(Run);
  constexpr int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  using Lanes = Vector<int32_t, width>;
  Lanes faults{};
  for (const Run* group = first; group < end; group += lanes) {
    const Lanes runs = load<int32_t, width>(group);
    const Lanes highs = (runs & 0xffff) - (runs >> 16);
    const Lanes lows = (load<int32_t, width>(group + 1) & 0xffff) - (runs >> 16);
    Lanes others = Lanes{} + 1;  // Less one for each run that this one overlaps, itself included.
    for (const Run* run = first; run != end; ++run) {
      others += ((lows - (run->top - run->shift)) & (source_of(run) - highs)) >> 31;
    }
    const Lanes present = load<int32_t, width>(numbers) - static_cast<int>(end - group);
    faults |= present & (others | (lows - page.upper) | (page.special - highs) | -(lows & (alignment - 1)));
  }
  int any = 0;
  for (int lane = 0; lane < lanes; ++lane) any |= faults[lane];
  return any >= 0;
}

// Filling the page from the top down can overwrite only runs that have yet to move down, and from the bottom up only
// those that have yet to move up. So set aside whichever kind has fewer bytes, and move the others in place.
template <int width>
static inline void untangle(std::byte* bytes, const Run* first, const Run* end) {
  int balance = 0;
  for (const Run* run = first; run != end; ++run) balance += ((run->shift > 0) - (run->shift < 0)) * size_of(run);
  const int direction = balance >= 0 ? 1 : -1;

  alignas(cache_line) std::byte aside[page_size];
  for (const Run* run = first; run != end; ++run) {
    if (run->shift * direction < 0) move<width>(aside + source_of(run), bytes + source_of(run), size_of(run));
  }
  const Run* start = direction > 0 ? first : end - 1;
  for (int i = 0; i < end - first; ++i) {
    const Run* run = start + i * direction;
    if (run->shift == 0) continue;
    move<width>(bytes + target_of(run), (run->shift * direction < 0 ? aside : bytes) + source_of(run), size_of(run));
  }
}

// For a shuffled page, whose runs are mostly single tuples: build the new tuple area aside, noting where each run
// came from, and copy it in if none overlapped. False if the page is corrupt.
template <int width>
static bool gather(Page& page, const Run* first, const Run* end) {
  constexpr int chunk = 64;
  static_assert(header_size + (most_runs_to_untangle + 1) * pointer_size + alignment >= chunk,
                "a chunk that ends with the lowest tuple must not start before the page");
  std::byte* bytes = bytes_of(page);
  alignas(cache_line) std::byte image[page_size];
  Occupancy map{};
  const size_t upper = page.upper;
  const size_t special = page.special;
  size_t top = special;
  for (const Run* run = first; run != end; ++run) {
    const size_t target = target_of(run);
    const size_t size = top - target;
    const size_t source = target - run->shift;
    const size_t source_end = top - run->shift;
    if (source < upper || source > source_end || source_end > special || source % alignment != 0) return false;
    mark_edges(map, source, source_end);
    // What is copied in excess lands below the run, where the next one goes.
#pragma GCC unroll 4
    for (int back = width; back <= chunk; back += width) {
      store(image + top - back, load<uint64_t, width>(bytes + source_end - back));
    }
    if (size > chunk) [[unlikely]]
      move<width>(image + target, bytes + source, size - chunk);
    top = target;
  }
  const int size = page.special - end->top;
  if (fill_between_edges(map) != size) return false;
  move<width>(bytes + end->top, image + end->top, size);
  return true;
}

// Keeping the physical order needs no sort either: a tuple goes to pd_special less the occupied cells from it upwards.
template <int width>
static bool pack_in_physical_order(Page& page, const Compaction& job, Plan& plan) {
  Occupancy map{};
  for (const Run* run = plan.runs; run != plan.runs + plan.run_count; ++run) {
    if (!is_in_tuple_area(page, source_of(run), size_of(run))) return false;
    mark_edges(map, source_of(run), source_of(run) + size_of(run));
  }
  if (fill_between_edges(map) != page.special - plan.upper) return false;

  std::byte* bytes = bytes_of(page);
  int tops[occupancy_words];
  int top = page.special;
  for (int word = occupancy_words - 1; word >= 0; --word) {
    tops[word] = top;
    for (uint64_t cells = map.words[word]; cells != 0;) {
      const int free_above = __builtin_clzll(cells);
      const uint64_t below = ~(cells << free_above);
      const int taken = below == 0 ? cells_per_word : __builtin_clzll(below);
      const int lowest = cells_per_word - free_above - taken;
      const int source = (word * cells_per_word + lowest) * alignment;
      top -= taken * alignment;
      if (top != source) move<width>(bytes + top, bytes + source, taken * alignment);
      cells &= ~(~uint64_t{0} << lowest);
    }
  }
  for (int i = 0; i < job.count; ++i) {
    const LinePointer pointer = job.pointers[i];
    const unsigned cell = offset_of(pointer) % page_size / alignment;
    const int cells_above = __builtin_popcountll(map.words[cell / cells_per_word] >> cell % cells_per_word);
    const LinePointer moved = moved_to(pointer, tops[cell / cells_per_word] - cells_above * alignment);
    plan.pointers[i] = has_tuple(pointer) ? moved : plan.pointers[i];
  }
  return true;
}

template <int width>
static inline void store_pointers(Page& page, const Plan& plan, int count) {
  constexpr int lanes = width / pointer_size;
  if (count < lanes) {
    std::memcpy(page.pointers, plan.pointers, count * pointer_size);
    return;
  }
  for (int i = 0; i < count - lanes; i += lanes) store(page.pointers + i, load<LinePointer, width>(plan.pointers + i));
  store(page.pointers + count - lanes, load<LinePointer, width>(plan.pointers + count - lanes));
}

template <int width, void scan(const Compaction& job, int special, Plan& plan)>
static inline int compact(Page& page, const Compaction& job) {
  prefetch_before_scan(page);
  Plan plan;
  scan(job, page.special, plan);
  if (plan.upper != page.upper) prefetch_after_scan(page);
  if (plan.upper < page.upper || (job.gaps == Gaps::refused && plan.tuples != job.count)) return corrupt;

  plan.runs[plan.run_count].top = plan.upper;
  const Run* first = plan.runs;
  const Run* end = first + plan.run_count;
  if (are_in_order(first, end)) {
    if (first != end && source_of(end - 1) < page.upper) return corrupt;
    move_in_order<width>(bytes_of(page), first, end);
  } else if (job.order == Order::physical) {
    if (!pack_in_physical_order<width>(page, job, plan)) return corrupt;
  } else if (plan.run_count > most_runs_to_untangle) {
    if (!gather<width>(page, first, end)) return corrupt;
  } else {
    if (!are_sound<width>(page, first, end)) return corrupt;
    untangle<width>(bytes_of(page), first, end);
  }
  store_pointers<width>(page, plan, job.count);
  page.upper = plan.upper;
  return job.count - plan.used;
}

}  // namespace pagepack
