// Tuples cannot overlap, so few start in any 64 bytes. One pass into such buckets leaves little for an insertion sort.
#include <algorithm>
#include <numeric>

#include "classic/records.h"
#include "classic/sorts.h"

namespace pagepack {
namespace {

constexpr int bucket_bytes = 64;
constexpr int buckets = page_size / bucket_bytes;

void bucket_sort(std::span<SmallRecord> records) {
  const auto bucket = [](SmallRecord record) { return buckets - 1 - record.offset / bucket_bytes; };
  SmallRecord unsorted[max_items];
  std::ranges::copy(records, unsorted);
  uint16_t starts[buckets] = {};
  for (const SmallRecord& record : records) ++starts[bucket(record)];
  std::exclusive_scan(starts, starts + buckets, starts, uint16_t{0});
  for (const SmallRecord& record : std::span(unsorted, records.size())) records[starts[bucket(record)]++] = record;
  insertion_sort(records);
}

}  // namespace

int compact_by_bucket_sort(Page& page, const Compaction& job) {
  return compact_by_sorting<SmallRecord, Moves::only_needed>(page, job, bucket_sort);
}

}  // namespace pagepack
