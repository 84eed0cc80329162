// The fast path for any CPU: a pointer at a time.
#include "fast/compact.h"
#include "fast/slide.h"

namespace pagepack {
namespace {

void scan_portable(const Compaction& job, int special, Plan& plan) {
  const LinePointer* pointers = job.pointers;
  const int count = job.count;
  Run* run = plan.runs;
  int top = special;
  int run_shift = no_shift;
  int used = 0;
  int tuples = 0;
  for (int i = 0; i < count; ++i) {
    // Pointers with and without tuples alternate at random, so masks serve better than branches.
    const LinePointer pointer = pointers[i] & -LinePointer{is_used(pointers[i])};
    const int size = size_of(pointer);
    const int if_tuple = -(size != 0);
    const int shift = top - size - offset_of(pointer);
    if (((shift ^ run_shift) & if_tuple) != 0) {
      *run++ = {static_cast<uint16_t>(top), static_cast<int16_t>(shift)};
      run_shift = shift;
    }
    plan.pointers[i] = pointer + (shift & if_tuple);
    top -= size;
    used += pointer != 0;
    tuples -= if_tuple;
  }
  plan.run_count = run - plan.runs;
  plan.upper = top;
  plan.used = used;
  plan.tuples = tuples;
}

}  // namespace

int compact_portable(Page& page, const Compaction& job) { return compact<16, scan_portable>(page, job); }

const Slider portable_slider{can_slide, slide<16>};

}  // namespace pagepack
