// The generic sort on 6-byte records. Offsets and sizes fit 16 bits, so there is a quarter as much to fill and swap.
#include "classic/records.h"
#include "classic/sorts.h"

namespace pagepack {

int compact_by_small_record(Page& page, const Compaction& job) {
  return compact_by_sorting<SmallRecord, Moves::all>(page, job, sort_generically);
}

}  // namespace pagepack
