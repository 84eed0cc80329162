// The fast path with AVX-512: sixteen pointers at a time, and no branch that depends on them.

// GCC 12 warns of the deliberately undefined vectors in its own header (GCC bug 105593).
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>

#include "fast/compact.h"
#include "fast/slide.h"

namespace pagepack {
namespace {

__m512i each(int value) { return _mm512_set1_epi32(value); }

__mmask16 first_lanes(int count) { return _bzhi_u32(0xffff, count); }
int count_lanes(__mmask16 mask) { return __builtin_popcountll(_cvtmask16_u32(mask)); }

// Moves every value `lanes` higher, filling in from the top of `before`.
template <int lanes>
__m512i shifted_in(__m512i values, __m512i before = _mm512_setzero_si512()) {
  return _mm512_alignr_epi32(values, before, 16 - lanes);
}

__m512i running_sum(__m512i values) {
  values = _mm512_add_epi32(values, shifted_in<1>(values));
  values = _mm512_add_epi32(values, shifted_in<2>(values));
  values = _mm512_add_epi32(values, shifted_in<4>(values));
  return _mm512_add_epi32(values, shifted_in<8>(values));
}

void scan_avx512(const Compaction& job, int special, Plan& plan) {
  const LinePointer* source = job.pointers;
  const int count = job.count;
  Run* run = plan.runs;
  __m512i top = each(special);
  __m512i last_run = each(no_shift << 16);
  int used = 0;
  int tuples = 0;
  const auto take = [&](int i, __mmask16 present) __attribute__((always_inline)) {
    const __m512i pointers = _mm512_loadu_si512(source + i);
    const __mmask16 is_used = _mm512_mask_test_epi32_mask(present, pointers, each(state_bits));
    const __m512i lengths = _mm512_maskz_srli_epi32(is_used, pointers, length_shift);
    const __m512i sizes = _mm512_add_epi32(lengths, each(alignment - 1)) & each(-alignment);
    const __mmask16 has_tuple = _mm512_test_epi32_mask(sizes, sizes);
    const __m512i targets = _mm512_sub_epi32(top, running_sum(sizes));
    const __m512i shifts = _mm512_maskz_sub_epi32(has_tuple, targets, pointers & each(offset_bits));
    _mm512_store_si512(plan.pointers + i, _mm512_maskz_add_epi32(is_used, pointers, shifts));

    // Make a Run of every tuple, close ranks, and keep those whose shift is not their predecessor's.
    const int found = count_lanes(has_tuple);
    const __m512i as_runs = _mm512_slli_epi32(shifts, 16) | _mm512_add_epi32(targets, sizes);
    const __m512i dense = _mm512_mask_compress_epi32(last_run, has_tuple, as_runs);
    const __mmask16 starts =
        _mm512_mask_test_epi32_mask(first_lanes(found), dense ^ shifted_in<1>(dense, last_run), each(~0xffff));
    _mm512_storeu_si512(run, _mm512_maskz_compress_epi32(starts, dense));
    run += count_lanes(starts);

    last_run = _mm512_permutexvar_epi32(each(found - 1), dense);  // With none found, `dense` is all `last_run`.
    top = _mm512_permutexvar_epi32(each(15), targets);
    used += count_lanes(is_used);
    tuples += found;
  };
  int i = 0;
  for (; i + 16 < count; i += 16) take(i, 0xffff);
  take(i, first_lanes(count - i));
  plan.run_count = run - plan.runs;
  plan.upper = _mm512_cvtsi512_si32(top);
  plan.used = used;
  plan.tuples = tuples;
}

}  // namespace

int compact_avx512(Page& page, const Compaction& job) { return compact<64, scan_avx512>(page, job); }

const Slider avx512_slider{can_slide, slide<64>};

}  // namespace pagepack
