#include "engine/launcher/code_counts.h"

#include <ranges>

namespace whittle::launcher {

void CodeCounts::make_room() {
  counters_.resize(generation_.sizes().counters);
  extra_flow_.resize(generation_.sizes().blocks);
}

std::span<int64_t> CodeCounts::counters() {
  make_room();
  return counters_;
}

/// Where the block's own count includes the unfinished passages, they are taken from the instructions that did not run.
/// Otherwise they are given to those that did.
void CodeCounts::spread_early_exit(SiteCounts& sites, const protocol::EarlyExitRecord& early_exit, Count times) const {
  const Generation::Fragment& fragment = generation_.fragment_with_block(early_exit.block);
  const auto address = [&](uint16_t offset) { return ObjectAddress{fragment.object, fragment.record.base + offset}; };
  const size_t position = early_exit.block - fragment.record.first_block;
  const protocol::BlockRecord& block = fragment.blocks[position];
  InstructionRun code = fragment.code;
  for (const protocol::BlockRecord& earlier : fragment.blocks.first(position)) code.take(earlier);
  InstructionRun not_run = code.take(block);
  const InstructionRun run = not_run.take_bytes(early_exit.offset - block.offset);

  const bool block_counted = early_exit.block_counted != 0;
  if (block_counted) {
    sites.add(address(early_exit.offset), not_run, {-times});
  } else {
    sites.add(address(block.offset), run, {times});
  }
  for (const protocol::Probe& probe : fragment.probes) {
    const bool has_run = probe.offset < early_exit.offset;
    if (probe.block != position || probe.each_time == Event::none || has_run == block_counted) continue;
    sites.add(address(probe.offset), probe.each_time, has_run ? times : -times);
  }
}

void CodeCounts::spread_fragment(SiteCounts& sites, const Generation::Fragment& fragment) {
  const protocol::FragmentRecord& record = fragment.record;
  const std::span<const int64_t> counters = std::span(counters_).subspan(record.first_counter, record.counters);
  const std::span<const int64_t> passages = solver_.solve(fragment.blocks, record.first_block, counters, extra_flow_);
  const Index object = fragment.object;

  InstructionRun code = fragment.code;
  for (size_t position = 0; position < fragment.blocks.size(); ++position) {
    const protocol::BlockRecord& block = fragment.blocks[position];
    sites.add({object, record.base + block.offset}, code.take(block), {passages[position], solver_.falls()[position]});
  }

  // The probes' counters are the fragment's last.
  size_t counter = counters.size();
  for (const protocol::Probe& probe : fragment.probes | std::views::reverse) {
    const ObjectAddress address{object, record.base + probe.offset};
    if (probe.each_time != Event::none) sites.add(address, probe.each_time, passages[probe.block]);
    for (size_t left = probe.counters; left > 0; --left) {
      --counter;
      const Event event = fragment.meanings[counter].event;
      if (event != Event::none) sites.add(address, event, counters[counter]);
    }
  }
}

void CodeCounts::spread_over(SiteCounts& sites) {
  make_room();
  sites.start_batch();
  for (const protocol::EarlyExitRecord& early_exit : generation_.early_exits()) {
    const Count times = counters_[early_exit.counter];
    if (times == 0) continue;
    spread_early_exit(sites, early_exit, times);
    flow::FlowSolver::ExtraFlow& flow = extra_flow_[early_exit.block];
    int64_t& left_from = early_exit.block_counted != 0 ? flow.into_end : flow.into_start;
    left_from -= times;
  }
  // A fragment's flow may go on into earlier fragments, never into later ones.
  for (const Generation::Fragment& fragment : generation_.fragments() | std::views::reverse)
    spread_fragment(sites, fragment);
}

void CodeCounts::pass_to(CodeCounts& parent) const {
  parent.make_room();
  for (uint32_t counter = 0; counter < generation_.inherited().counters; ++counter) {
    parent.counters_[counter] += counters_[counter];
  }
  for (uint32_t block = 0; block < generation_.inherited().blocks; ++block) {
    parent.extra_flow_[block].into_start += extra_flow_[block].into_start;
    parent.extra_flow_[block].into_end += extra_flow_[block].into_end;
  }
}

void CodeCounts::spread_with_inherited_over(SiteCounts& sites) && {
  spread_over(sites);
  for (auto heir = std::make_unique<CodeCounts>(std::move(*this)); heir->generation_.parent() != nullptr;) {
    auto parent = std::make_unique<CodeCounts>(*heir->generation_.parent());
    heir->pass_to(*parent);
    parent->spread_over(sites);
    heir = std::move(parent);
  }
}

}  // namespace whittle::launcher
