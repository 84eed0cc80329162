// An aligned offset has ten bits that matter: two counting passes of five bits each, whatever the order.
#include <numeric>

#include "classic/records.h"

namespace pagepack {
namespace {

constexpr int digit_bits = 5;
constexpr int digits = 1 << digit_bits;

void distribute(std::span<const SmallRecord> from, SmallRecord* to, int shift) {
  const auto digit = [shift](SmallRecord record) { return ~(record.offset / alignment >> shift) & (digits - 1); };
  int starts[digits] = {};
  for (const SmallRecord& record : from) ++starts[digit(record)];
  std::exclusive_scan(starts, starts + digits, starts, 0);
  for (const SmallRecord& record : from) to[starts[digit(record)]++] = record;
}

void radix_sort(std::span<SmallRecord> records) {
  SmallRecord halfway[max_items];
  distribute(records, halfway, 0);
  distribute({halfway, records.size()}, records.data(), digit_bits);
}

}  // namespace

int compact_by_radix_sort(Page& page, const Compaction& job) {
  return compact_by_sorting<SmallRecord, Moves::only_needed>(page, job, radix_sort);
}

}  // namespace pagepack
