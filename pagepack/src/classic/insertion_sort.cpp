// Linear on a page that is nearly in order, as most are, and quadratic on a shuffled one.
#include "classic/records.h"
#include "classic/sorts.h"

namespace pagepack {

int compact_by_insertion_sort(Page& page, const Compaction& job) {
  return compact_by_sorting<SmallRecord, Moves::only_needed>(page, job, insertion_sort);
}

}  // namespace pagepack
