#include "engine/launcher/fragment_counts.h"

#include <ranges>

namespace whittle::launcher {

void FragmentCounts::add(const FragmentCounts& other, Generation::Sizes first, Generation::Sizes sizes) {
  if (counters.size() < sizes.counters) counters.resize(sizes.counters);
  for (size_t counter = 0; counter < sizes.counters; ++counter)
    counters[counter] += other.counters[first.counters + counter];
  if (other.extra_flow.empty()) return;
  if (extra_flow.size() < sizes.blocks) extra_flow.resize(sizes.blocks);
  for (size_t block = 0; block < sizes.blocks; ++block) {
    extra_flow[block].into_start += other.extra_flow[first.blocks + block].into_start;
    extra_flow[block].into_end += other.extra_flow[first.blocks + block].into_end;
  }
}

std::span<const int64_t> FragmentCounts::spread(const Generation::Fragment& fragment, flow::FlowSolver& solver,
                                                SiteCounts& sites) {
  const protocol::FragmentRecord& record = fragment.record;
  const std::span<const int64_t> own = std::span(counters).subspan(record.first_counter, record.counters);
  const std::span<const int64_t> passages = solver.solve(fragment.blocks, record.first_block - fragment.block_origin,
                                                         own, std::span(extra_flow).subspan(fragment.block_origin));

  InstructionRun code = fragment.code;
  for (size_t position = 0; position < fragment.blocks.size(); ++position) {
    const protocol::BlockRecord& block = fragment.blocks[position];
    sites.add(fragment.address_of(block.offset), code.take(block), {passages[position], solver.falls()[position]});
  }

  // The probes' counters are the fragment's last.
  size_t counter = own.size();
  for (const protocol::Probe& probe : fragment.probes | std::views::reverse) {
    const ObjectAddress address = fragment.address_of(probe.offset);
    if (probe.each_time != Event::none) sites.add(address, probe.each_time, passages[probe.block]);
    for (size_t left = probe.counters; left > 0; --left) {
      --counter;
      const Event event = fragment.meanings[counter].event;
      if (event != Event::none) sites.add(address, event, own[counter]);
    }
  }
  return passages;
}

}  // namespace whittle::launcher
