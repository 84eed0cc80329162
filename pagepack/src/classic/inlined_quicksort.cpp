// The same quicksort as the generic one, compiled for this record: comparisons and swaps are a few instructions.
#include <utility>

#include "classic/records.h"
#include "classic/sorts.h"

namespace pagepack {
namespace {

struct TypedItems {
  SmallRecord* records;

  bool before(int i, int j) const { return records[i].offset > records[j].offset; }
  void swap(int i, int j) const { std::swap(records[i], records[j]); }
};

void inlined_quicksort(std::span<SmallRecord> records) {
  quicksort(TypedItems{records.data()}, 0, static_cast<int>(records.size()) - 1);
}

}  // namespace

int compact_by_inlined_quicksort(Page& page, const Compaction& job) {
  return compact_by_sorting<SmallRecord, Moves::only_needed>(page, job, inlined_quicksort);
}

}  // namespace pagepack
