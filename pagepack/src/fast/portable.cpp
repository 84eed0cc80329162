// The fast path for any CPU: four pointers at a time, in the compiler's own vectors (SSE2, NEON or plain words).
#include "fast/compact.h"
#include "fast/slide.h"

namespace pagepack {
namespace {

using Four = Vector<int32_t, 16>;
using FourPointers = Vector<LinePointer, 16>;

Four running_sum(Four values) {
  values += __builtin_shufflevector(Four{}, values, 3, 4, 5, 6);
  return values + __builtin_shufflevector(Four{}, values, 2, 3, 4, 5);
}

int sum(Four values) { return running_sum(values)[3]; }

void scan_portable(const Compaction& job, int special, Plan& plan) {
  const LinePointer* source = job.pointers;
  const int count = job.count;
  Run* run = plan.runs;
  Four top = Four{} + special;
  Four left = count - Four{0, 1, 2, 3};
  int32_t last_run = no_shift << 16;
  Four used{};
  Four tuples{};
  for (int i = 0; i < count; i += 4, left -= 4) {
    FourPointers pointers = load<LinePointer, 16>(source + i);
    const Four is_used = (Four(pointers & state_bits) > 0) & (left > 0);
    pointers &= FourPointers(is_used);
    const Four sizes = (Four(pointers >> length_shift) + (alignment - 1)) & -alignment;
    const Four has_tuple = sizes > 0;
    const Four targets = top - running_sum(sizes);
    const Four shifts = targets - Four(pointers & offset_bits);
    store(plan.pointers + i, pointers + FourPointers(shifts & has_tuple));

    // Store a Run for every pointer, and keep it if there is a tuple and its shift is new. A branch would mispredict.
    const Four as_runs = shifts << 16 | (targets + sizes);
    const Four shift_bits = has_tuple << 16;
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; ++lane) {
      const int32_t change = (as_runs[lane] ^ last_run) & shift_bits[lane];
      store(run, as_runs[lane]);
      run += change != 0;
      last_run ^= change;
    }
    top = Four{} + targets[3];
    used -= is_used;
    tuples -= has_tuple;
  }
  plan.run_count = run - plan.runs;
  plan.upper = top[0];
  plan.used = sum(used);
  plan.tuples = sum(tuples);
}

}  // namespace

int compact_portable(Page& page, const Compaction& job) { return compact<16, scan_portable>(page, job); }

const Slider portable_slider{can_slide, slide<16>};

}  // namespace pagepack
