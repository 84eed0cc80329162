// The fast path with AVX2: the steps of avx512.cpp, eight pointers at a time.
#include <immintrin.h>

#include "fast/compact.h"
#include "fast/slide.h"

namespace pagepack {
namespace {

using Eight = Vector<int32_t, 32>;
using EightPointers = Vector<LinePointer, 32>;

unsigned lanes_of(Eight mask) { return _mm256_movemask_ps(__m256(mask)); }

Eight running_sum(Eight values) {
  values += Eight(_mm256_slli_si256(__m256i(values), 4));
  values += Eight(_mm256_slli_si256(__m256i(values), 8));
  const __m256i sums_of_halves = _mm256_shuffle_epi32(__m256i(values), 0xff);
  return values + Eight(_mm256_permute2x128_si256(sums_of_halves, sums_of_halves, 0x08));
}

Eight permuted(Eight values, Eight lanes) {
  return Eight(_mm256_permutevar8x32_epi32(__m256i(values), __m256i(lanes)));
}

// For each set of lanes, their numbers in ascending order, a byte each.
constexpr auto lane_lists = [] {
  struct {
    uint8_t of[256][8];
  } lists{};
  for (int set = 0; set < 256; ++set) {
    for (int lane = 0, found = 0; lane < 8; ++lane) {
      if ((set >> lane & 1) != 0) lists.of[set][found++] = lane;
    }
  }
  return lists;
}();

// The chosen lanes come first; the others are unspecified.
Eight compressed(Eight values, unsigned lanes) {
  return permuted(values, Eight(_mm256_cvtepu8_epi32(_mm_loadu_si64(lane_lists.of[lanes]))));
}

void scan_avx2(const Compaction& job, int special, Plan& plan) {
  constexpr Eight lane_numbers{0, 1, 2, 3, 4, 5, 6, 7};
  const LinePointer* source = job.pointers;
  const int count = job.count;
  Run* run = plan.runs;
  Eight top = Eight{} + special;
  Eight left = count - lane_numbers;
  Eight run_shift = Eight{} + no_shift;
  int used = 0;
  int tuples = 0;
  for (int i = 0; i < count; i += 8, left -= 8) {
    EightPointers pointers = load<LinePointer, 32>(source + i);
    const Eight is_used = (Eight(pointers & state_bits) > 0) & (left > 0);
    pointers &= EightPointers(is_used);
    const Eight sizes = (Eight(pointers >> length_shift) + (alignment - 1)) & -alignment;
    const Eight has_tuple = sizes > 0;
    const Eight sums = running_sum(sizes);
    const Eight targets = top - sums;
    const Eight shifts = targets - Eight(pointers & offset_bits);
    store(plan.pointers + i, pointers + EightPointers(shifts & has_tuple));

    // Make a Run of every tuple, close ranks, and keep those whose shift is not their predecessor's.
    const int found = __builtin_popcount(lanes_of(has_tuple));
    const Eight dense = compressed(shifts << 16 | (targets + sizes), lanes_of(has_tuple));
    const Eight dense_shifts = dense >> 16;
    const Eight before = lane_numbers == 0 ? run_shift : permuted(dense_shifts, lane_numbers - 1);
    const unsigned starts = _bzhi_u32(~lanes_of(dense_shifts == before), found);
    store(run, compressed(dense, starts));
    run += __builtin_popcount(starts);

    const Eight last = Eight{} + (found - 1);
    run_shift = last < 0 ? run_shift : permuted(dense_shifts, last);
    top -= permuted(sums, Eight{} + 7);
    used += __builtin_popcount(lanes_of(is_used));
    tuples += found;
  }
  plan.run_count = run - plan.runs;
  plan.upper = top[0];
  plan.used = used;
  plan.tuples = tuples;
}

}  // namespace

int compact_avx2(Page& page, const Compaction& job) { return compact<32, scan_avx2>(page, job); }

const Slider avx2_slider{can_slide, slide<32>};

}  // namespace pagepack
