// The fast path with AVX2: eight pointers at a time. Only a vector in which a run starts is looked at lane by lane.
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

// Then each tuple may as well be a run: runs need not be as long as they could be.
bool looks_shuffled(Eight shifts) {
  const Eight neighbours = Eight(_mm256_shuffle_epi32(__m256i(shifts), _MM_SHUFFLE(2, 1, 0, 3)));
  return __builtin_popcount(lanes_of(shifts == neighbours)) <= 1;
}

void scan_avx2(const Compaction& job, int special, Plan& plan) {
  constexpr Eight lane_numbers{0, 1, 2, 3, 4, 5, 6, 7};
  const LinePointer* source = job.pointers;
  const int count = job.count;
  Run* run = plan.runs;
  Eight top = Eight{} + special;
  Eight left = count - lane_numbers;
  int run_shift = no_shift;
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

    const unsigned tuple_lanes = lanes_of(has_tuple);
    if ((tuple_lanes & ~lanes_of(shifts == run_shift)) != 0) {
      const Eight tops = targets + sizes;
      if (tuple_lanes == 0xff && looks_shuffled(shifts)) {
        store(run, EightPointers(shifts) << 16 | EightPointers(tops));
        run += 8;
        run_shift = shifts[7];
      } else {
        for (unsigned lanes = tuple_lanes; lanes != 0; lanes &= lanes - 1) {
          const int lane = __builtin_ctz(lanes);
          *run = {static_cast<uint16_t>(tops[lane]), static_cast<int16_t>(shifts[lane])};
          run += shifts[lane] != run_shift;
          run_shift = shifts[lane];
        }
      }
    }
    top -= Eight(_mm256_permutevar8x32_epi32(__m256i(sums), _mm256_set1_epi32(7)));
    used += __builtin_popcount(lanes_of(is_used));
    tuples += __builtin_popcount(tuple_lanes);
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
