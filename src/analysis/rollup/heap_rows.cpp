#include "analysis/rollup/heap_rows.h"

#include <algorithm>
#include <map>

#include "analysis/rollup/own_code.h"

namespace whittle {
namespace {

std::vector<HeapRow> rows_by_line(const Profile& profile, bool wants_allocations, int64_t HeapCounts::* order) {
  const std::vector<Index> own = own_frames(profile);
  std::map<std::tuple<HeapAction, Index, uint32_t, Index>, size_t> row_of;
  std::vector<HeapRow> rows;
  for (const HeapUse& use : profile.heap->uses) {
    if ((use.action == HeapAction::allocate) != wants_allocations) continue;
    const Index site = nearest_own_site(profile, own, use);
    Index frame = site == no_index ? no_index : profile.sites[site].frame;
    const bool is_own = frame != no_index && own[frame] != no_index;
    if (is_own) frame = own[frame];
    const Frame place = frame == no_index ? Frame() : profile.frames[frame];
    const auto [row, is_new] = row_of.try_emplace(
        {use.action, place.file, place.line, place.line == 0 ? place.function : no_index}, rows.size());
    if (is_new) rows.push_back({use.action, frame, is_own});
    rows[row->second].counts += use.counts;
  }
  std::ranges::stable_sort(rows, std::greater(), [&](const HeapRow& row) { return row.counts.*order; });
  return rows;
}

}  // namespace

Index nearest_own_site(const Profile& profile, std::span<const Index> own, const HeapUse& use) {
  const auto found = std::ranges::find_if(
      use.path, [&](Index site) { return site != no_index && own[profile.sites[site].frame] != no_index; });
  return found == use.path.end() ? use.path.front() : *found;
}

std::vector<HeapRow> allocations_by_line(const Profile& profile, int64_t HeapCounts::* order) {
  return rows_by_line(profile, true, order);
}

std::vector<HeapRow> copies_by_line(const Profile& profile, int64_t HeapCounts::* order) {
  return rows_by_line(profile, false, order);
}

}  // namespace whittle
