#include "engine/runtime/cache/heat.h"

#include <ranges>

#include "engine/runtime/arena/arena_file.h"

namespace whittle::engine {

using protocol::BlockRecord;
using protocol::EarlyExitRecord;

Heat::Heat(SecondTier& tier, const FragmentMap& fragments, BankView bank)
    : tier_(tier), fragments_(fragments), counters_(bank.counters) {
  if (std::exchange(tier.bank, bank.number) != bank.number) tier.counters_read.clear();
  tier.counters_read.resize(counters_.size());
}

bool Heat::has_gained(uint32_t first, uint32_t count, float least) const {
  const auto enough = static_cast<int64_t>(std::max(least, 1.F));
  return std::ranges::any_of(std::views::iota(first, first + count),
                             [&](uint32_t counter) { return gain(counter) >= enough; });
}

std::vector<protocol::PieceExtent> Heat::busy_pieces() const {
  std::vector<protocol::PieceExtent> busy;
  for (const PlacedPiece& piece : fragments_.pieces()) {
    const auto counters = static_cast<uint32_t>(piece.section<CounterMeaning>(PieceHeader::meanings).size());
    if (piece.is_dead || tier_.pages_with_blocks.contains(piece.extent.page)) continue;
    if (has_gained(piece.first_counter, counters, thresholds_.hot / 4)) busy.push_back(piece.extent);
  }
  return busy;
}

// A small unit that jumps into a retired one would lead threads back there, so it goes too.
void Heat::retire_leaking_units() {
  std::vector<float> exits(tier_.units.size());
  for (const EarlyExitRecord& exit : tier_.early_exits) {
    if (const SecondTier::Unit* unit = tier_.unit_with(exit.block))
      exits[unit - tier_.units.data()] += static_cast<float>(counters_[exit.counter]);
  }
  for (size_t number = 0; number < exits.size(); ++number) {
    SecondTier::Unit& unit = tier_.units[number];
    unit.is_retired |=
        exits[number] > thresholds_.exits_for_each_instruction * static_cast<float>(unit.instructions) ||
        std::ranges::any_of(unit.joined, [&](uint32_t other) {
          return tier_.units[other].is_retired && tier_.units[other].instructions > 2 * unit.instructions;
        });
  }
}

std::vector<Address> Heat::read() {
  const uint32_t block_count = fragments_.end_of_blocks();
  // Few of its pages are ever touched.
  extra_flow_ = {reserve_array<flow::FlowSolver::ExtraFlow>(block_count + 1), block_count + 1};
  retire_leaking_units();
  for (const EarlyExitRecord& exit : tier_.early_exits) {
    if (gain(exit.counter) != 0) exits_.emplace(exit.block, &exit);
  }

  // A small fragment is probably a rare way out of a larger one, and of interest whenever that is.
  constexpr size_t few_blocks = 8;
  for (const PlacedFragment& fragment : fragments_.own_fragments() | std::views::reverse) {
    if (fragment.blocks.empty() || fragment.is_dead) continue;
    if (fragment.is_hot && !tier_.unit_with(fragment.first_block)->is_retired) continue;
    const float least = fragment.blocks.size() <= few_blocks ? thresholds_.warm : thresholds_.hot / 4;
    if (fragment.is_hot || has_gained(fragment.first_counter, fragment.counters, least)) read_fragment(fragment, 0);
  }
  for (const PlacedPiece& piece : fragments_.pieces()) {
    if (!piece.is_dead && tier_.pages_with_blocks.contains(piece.extent.page)) read_piece(piece);
  }
  kernel(SYS_munmap, extra_flow_.data(), extra_flow_.size_bytes());

  std::ranges::sort(seeds_);
  seeds_.erase(std::ranges::unique(seeds_).begin(), seeds_.end());
  return std::move(seeds_);
}

void Heat::read_piece(const PlacedPiece& piece) {
  const size_t bytes = piece.extent.bytes + (piece.header->blocks * sizeof(BlockRecord));
  const auto* view = static_cast<const std::byte*>(view_arena(piece.extent.offset(), bytes));
  if (view == nullptr) return;
  std::span blocks(reinterpret_cast<const BlockRecord*>(view + piece.extent.bytes), piece.header->blocks);
  auto counters_end = static_cast<uint32_t>(piece.section<CounterMeaning>(PieceHeader::meanings).size());
  for (const StoredFragment& stored : piece.section<StoredFragment>(PieceHeader::fragments) | std::views::reverse) {
    const PlacedFragment fragment{.first_block = piece.first_block + stored.first_block,
                                  .first_counter = piece.first_counter + stored.first_counter,
                                  .base = piece.program + stored.base,
                                  .counters = std::exchange(counters_end, stored.first_counter) - stored.first_counter,
                                  .blocks = blocks.subspan(stored.first_block)};
    blocks = blocks.first(stored.first_block);
    if (has_gained(fragment.first_counter, fragment.counters, thresholds_.hot / 4))
      read_fragment(fragment, piece.first_block);
  }
  kernel(SYS_munmap, view, bytes);
}

void Heat::read_fragment(const PlacedFragment& fragment, uint32_t origin) {
  const auto take_gain = [&](uint32_t counter) {
    return counters_[counter] - std::exchange(tier_.counters_read[counter], counters_[counter]);
  };
  gains_.resize(fragment.counters);
  for (uint32_t each = 0; each < fragment.counters; ++each) gains_[each] = take_gain(fragment.first_counter + each);

  const auto exits_end = exits_.lower_bound(fragment.first_block + fragment.blocks.size());
  for (const auto& [number, exit] : std::ranges::subrange(exits_.lower_bound(fragment.first_block), exits_end)) {
    const int64_t times = take_gain(exit->counter);
    (exit->block_counted != 0 ? extra_flow_[number].into_end : extra_flow_[number].into_start) -= times;
    if (exit->falls != 0) tier_.profile.add_passages(fragment.base + exit->offset, 0, times);
  }

  const std::span passages =
      solver_.solve(fragment.blocks, fragment.first_block - origin, gains_, extra_flow_.subspan(origin));
  for (size_t index = 0; index < passages.size(); ++index) {
    const BlockRecord& block = fragment.blocks[index];
    if (passages[index] == 0 || block.instructions == 0) continue;
    const Address start = fragment.base + block.offset;
    tier_.profile.add_passages(start + uint32_t{block.size}, passages[index], solver_.falls()[index]);
    if (static_cast<float>(passages[index]) >= thresholds_.hot && (block.flags & BlockRecord::inlined) == 0)
      seeds_.push_back(start);
  }
}

}  // namespace whittle::engine
