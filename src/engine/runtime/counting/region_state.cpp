#include "engine/runtime/counting/region_state.h"

#include "engine/runtime/system/refusal.h"

namespace whittle::engine {

uint32_t RegionTable::number_for(uint32_t parent, const std::string& name) {
  for (uint32_t outer = parent; outer != protocol::no_number; outer = regions_[outer].parent) {
    if (regions_[outer].name == name) return outer;
  }
  const auto [known, is_new] = numbers_.try_emplace({parent, name}, regions_.size());
  if (is_new) {
    const std::string path = parent == protocol::no_number ? name : text(regions_[parent].path, "/", name);
    if (path.size() > 64 * max_name_bytes) refuse("the program's regions nest too deeply; is an end missing?");
    regions_.push_back({parent, name, path});
    log_.append(protocol::RegionRecord{}, with_nul(path));
  }
  return known->second;
}

void ThreadRegions::inherit(const ThreadRegions& parent, const Clone& clone) {
  new_threads_collect = parent.new_threads_collect;
  collecting = clone.is_thread() ? new_threads_collect : parent.collecting;
  stack_top = clone.stack != Address::null ? clone.stack : parent.stack_top;
  if (clone.is_thread()) return;
  open = parent.open;
  for (OpenRegion& region : open) region.stack_pointer = OpenRegion::never_ends;
}

void ThreadRegions::carry_over(ExecArchive& archive) {
  choice_before_exec = innermost().choice;
  archive.carry(collecting, choice_before_exec);
}

void ProcessCounting::after_fork(const Clone& clone) {
  if (started && started_in == protocol::no_number) started_in = phase;
  borrows_phase = clone.shares_memory();
  if (!borrows_phase) phase = header().phases++;
}

}  // namespace whittle::engine
