// The starting point: 24-byte records, a sort that calls a function for each comparison, and a move for every tuple.
#include "classic/records.h"
#include "classic/sorts.h"

namespace pagepack {

int compact_by_generic_qsort(Page& page, const Compaction& job) {
  return compact_by_sorting<WideRecord, Moves::all>(page, job, sort_generically);
}

}  // namespace pagepack
