#include "engine/launcher/code_counts.h"

#include <map>
#include <ranges>

namespace whittle::launcher {

void CodeCounts::make_room() {
  make_room_for_counters();
  counts_.extra_flow.resize(generation_.sizes().blocks);
}

void CodeCounts::add(std::span<const CounterSteps> bank) {
  make_room_for_counters();
  for (const auto [counter, steps] : bank) counts_.counters[counter] += steps;
}

/// Where the block's own count includes the unfinished passages, they are taken from the instructions that did not run.
/// Otherwise they are given to those that did.
void CodeCounts::spread_early_exit(SiteCounts& sites, const protocol::EarlyExitRecord& early_exit, Count times) {
  const Generation::Fragment fragment = generation_.fragment_with_block(early_exit.block);
  const auto address = [&](uint32_t offset) { return fragment.address_of(offset); };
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
  if (early_exit.falls != 0) sites.add(address(block.offset), run, {.falls = times});
  for (const protocol::Probe& probe : fragment.probes) {
    const bool has_run = probe.offset < early_exit.offset;
    if (probe.block != position || probe.each_time == Event::none || has_run == block_counted) continue;
    sites.add(address(probe.offset), probe.each_time, has_run ? times : -times);
  }
  flow::FlowSolver::ExtraFlow& flow = counts_.extra_flow[early_exit.block];
  (block_counted ? flow.into_end : flow.into_start) -= times;
}

void CodeCounts::spread_fragment(SiteCounts& sites, const Generation::Fragment& fragment) {
  const std::span<const int64_t> passages = counts_.spread(fragment, solver_, sites);
  if (shelves_ != nullptr) shelves_->note_execution(fragment, passages);
}

void CodeCounts::spread_over(SiteCounts& sites, StoredCounts& stored) {
  make_room_for_counters();
  // Where only stored code has run, all its flow shows in its counters.
  if (!generation_.fragments().empty() || !generation_.early_exits().empty() || !counts_.extra_flow.empty())
    make_room();
  sites.start_batch();
  for (const protocol::EarlyExitRecord& early_exit : generation_.early_exits()) {
    const Count times = counts_.counters[early_exit.counter];
    if (times != 0) spread_early_exit(sites, early_exit, times);
  }
  // A fragment's flow may go on into earlier fragments and pieces, never into later ones. A piece's stays within it.
  for (const Generation::Fragment& fragment : generation_.fragments() | std::views::reverse)
    spread_fragment(sites, fragment);
  for (const Generation::TakenPiece& taken : generation_.pieces()) stored.add(taken, counts_);
}

void CodeCounts::pass_to(CodeCounts& parent) const {
  parent.counts_.add(counts_, {.counters = 0}, generation_.inherited());
}

void CodeCounts::spread_apart(std::span<const CounterSteps> bank, SiteCounts& sites) {
  make_room();
  sites.start_batch();
  std::map<uint32_t, Generation::Fragment, std::greater<>> reached;  // By first block.
  const auto reach = [&](const Generation::Fragment& fragment) -> const protocol::FragmentRecord& {
    return reached.try_emplace(fragment.record.first_block, fragment).first->second.record;
  };
  const protocol::FragmentRecord* latest = nullptr;
  for (const auto [counter, steps] : bank) {
    if (counter < protocol::fixed_counters) continue;
    if (latest != nullptr && counter - latest->first_counter < latest->counters) {
      counts_.counters[counter] += steps;
    } else if (const protocol::EarlyExitRecord* early_exit = generation_.early_exit_with_counter(counter)) {
      spread_early_exit(sites, *early_exit, steps);
      reach(generation_.fragment_with_block(early_exit->block));
    } else {
      counts_.counters[counter] += steps;
      latest = &reach(generation_.fragment_with_counter(counter));
    }
  }
  // What is added on the way has lower numbers, and so is still to come.
  for (const auto& [first_block, fragment] : reached) {
    spread_fragment(sites, fragment);
    const uint32_t origin = fragment.block_origin;
    for (const protocol::BlockRecord& block : fragment.blocks) {
      for (const uint32_t target : {block.taken, block.fall}) {
        if (target < first_block - origin && counts_.extra_flow[origin + target].into_start != 0)
          reach(generation_.fragment_with_block(origin + target));
      }
    }
    std::fill_n(counts_.extra_flow.begin() + first_block, fragment.blocks.size(), flow::FlowSolver::ExtraFlow());
  }
  for (const auto [counter, steps] : bank) counts_.counters[counter] = 0;
}

}  // namespace whittle::launcher
