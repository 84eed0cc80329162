// Small records, and no move for a tuple that is already in its place, as all those above the first gap are.
#include "classic/records.h"
#include "classic/sorts.h"

namespace pagepack {

int compact_by_skipping_moves(Page& page, const Compaction& job) {
  return compact_by_sorting<SmallRecord, Moves::only_needed>(page, job, sort_generically);
}

}  // namespace pagepack
