#include "engine/launcher/heap_uses.h"

#include <utility>

namespace whittle::launcher {

void HeapUses::add_space(uint32_t space, Count peak, const std::vector<HeapUse>& uses) {
  // The choice must not depend on which process ended first.
  const bool has_peak = peak > peak_ || (peak == peak_ && space < peak_space_);
  if (has_peak) {
    peak_ = peak;
    peak_space_ = space;
    at_peak_.clear();
  }
  for (HeapUse use : uses) {
    const HeapCounts live{.blocks_at_peak = std::exchange(use.counts.blocks_at_peak, 0),
                          .bytes_at_peak = std::exchange(use.counts.bytes_at_peak, 0)};
    counts_[{use.action, use.path}] += use.counts;
    if (has_peak && live.blocks_at_peak != 0) at_peak_.push_back({use.action, std::move(use.path), live});
  }
}

Heap HeapUses::merged(std::span<const Index> sites) const {
  std::map<Key, HeapCounts> by_sites;
  const auto add = [&](HeapAction action, std::vector<Index> path, const HeapCounts& counts) {
    for (Index& place : path) place = sites[place];
    // The calls that led into a region were not counted.
    path.erase(std::remove(path.begin() + 1, path.end(), no_index), path.end());
    by_sites[{action, std::move(path)}] += counts;
  };
  for (const auto& [key, counts] : counts_) add(key.first, key.second, counts);
  for (const HeapUse& use : at_peak_) add(use.action, use.path, use.counts);
  Heap heap{peak_};
  for (const auto& [key, counts] : by_sites) heap.uses.push_back({key.first, key.second, counts});
  return heap;
}

}  // namespace whittle::launcher
