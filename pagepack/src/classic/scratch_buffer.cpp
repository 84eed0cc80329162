// No sort at all: copy the tuples aside, and bring them back in the order of their pointers.
#include "classic/records.h"
#include "occupancy.h"

namespace pagepack {

int compact_by_scratch_buffer(Page& page, const Compaction& job) {
  TupleList<SmallRecord> list;
  if (!list.collect(page, job)) return corrupt;
  Occupancy map{};
  int total = 0;
  for (const SmallRecord& tuple : list.tuples()) {
    mark_edges(map, tuple.offset, tuple.offset + tuple.size);
    total += tuple.size;
  }
  if (fill_between_edges(map) != total) return corrupt;

  std::byte scratch[page_size];
  std::memcpy(scratch + page.upper, bytes_of(page) + page.upper, page.special - page.upper);
  place_tuples<Moves::only_needed>(page, job, list.tuples(), scratch);
  return list.unused;
}

}  // namespace pagepack
