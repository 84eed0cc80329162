#include "engine/translate/counter_placement.h"

#include <algorithm>

#include "engine/translate/liveness.h"
#include "engine/translate/sequences.h"

namespace whittle::engine {
namespace {

using Way = Counter::Way;

using flow::end_node;
using flow::outside_node;
using flow::start_node;

constexpr int64_t as_sum(Work work) {
  return work.instructions + (int64_t{work.reads} << 32) + (int64_t{work.writes} << 48);
}

/// Each part is taken off before the next is read, since a negative one has borrowed from those above it.
constexpr Work as_work(int64_t sum) {
  const auto instructions = static_cast<int32_t>(sum);
  const int64_t references = (sum - instructions) >> 32;
  const auto reads = static_cast<int16_t>(references);
  return {instructions, reads, static_cast<int16_t>((references - reads) >> 16)};
}
static_assert(as_work(as_sum({-5, 3, -7})) == Work{-5, 3, -7});

constexpr uint32_t relative_cost(Way way) {
  if (way == Way::spill) return 9;
  return way == Way::borrow ? 6 : 4;
}

/// Of a block's passages, the share in 16 that goes on to the next block. Compilers put the likely way first.
uint32_t share_falling(const Block& block, size_t index) {
  if (!block.taken.is_in_graph()) return 16;
  if (!block.fall.is_in_graph()) return 0;
  const bool loops = block.taken.kind == Edge::Kind::local && block.taken.block <= index;
  return loops ? 4 : 11;
}

}  // namespace

void CounterPlacement::run(std::vector<CounterMeaning>& meanings) {
  std::vector<Block>& blocks = fragment_.blocks;
  tree_.start(flow::node_count(blocks.size()));
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (blocks[index].open) tree_.offer(outside_node, start_node(index), 0);
    if (blocks[index].taken.is_in_graph() && !may_count_taken(blocks[index])) offer(index, blocks[index].taken);
  }

  candidates_.clear();
  if (fragment_.is_hot()) {
    list_hot_candidates();
  } else {
    list_candidates();
    place_alarms();
  }
  std::sort(candidates_.begin(), candidates_.end());
  for (const Candidate& candidate : candidates_) {
    const uint32_t index = candidate.block();
    Block& block = blocks[index];
    const bool is_block = candidate.part() == Part::block;
    const bool is_fall = candidate.part() == Part::fall;
    const auto weight = is_block ? tree_.offer(start_node(index), end_node(index), as_sum(fragment_.work(block)))
                                 : offer(index, is_fall ? block.fall : block.taken);
    Counter& edge_counter = is_fall ? block.fall_counter : block.taken_counter;
    Counter& counter = is_block ? block.counter : edge_counter;
    counter.weight = as_work(weight.value_or(0));
    const bool wanted_anyway = is_block && !fragment_.options.uses(Optimisation::spanning_tree);
    if (!weight && !wanted_anyway) counter.way = Way::none;
  }

  for (size_t index = 0; index < blocks.size(); ++index) {
    Block& block = blocks[index];
    block.potential = as_work(tree_.potential(start_node(index)));
    for (Counter* counter : {&block.counter, &block.taken_counter, &block.fall_counter}) {
      if (!*counter) continue;
      counter->index = fragment_.request.first_counter + static_cast<uint32_t>(meanings.size());
      meanings.push_back(CounterMeaning::of(counter->weight));
    }
  }
}

void CounterPlacement::list_candidates() {
  estimate_frequencies();
  for (size_t index = 0; index < fragment_.blocks.size(); ++index) {
    Block& block = fragment_.blocks[index];
    block.counter = cheapest_in(block);
    candidates_.emplace_back(frequencies_[index] * 16 * relative_cost(block.counter.way), index, Part::block);
    if (!block.fall.is_in_graph()) continue;
    block.fall_counter.way = way_with(block.live_on_fall);
    // The edge is made a little dearer, so that on a tie the block gets the counter, before its branch is decided.
    const uint32_t cost = frequencies_[index] * share_falling(block, index) * relative_cost(block.fall_counter.way);
    candidates_.emplace_back(cost + (cost / 8), index, Part::fall);
  }
}

bool CounterPlacement::may_count_taken(const Block& block) const {
  return fragment_.is_hot() && block.flow == x86::Flow::branch && !fragment_.ticks(block);
}

void CounterPlacement::list_hot_candidates() {
  constexpr float trampoline_cost = 5;
  constexpr float shared_spill_cost = 6;
  constexpr float edge_premium = 1.05F;
  for (size_t index = 0; index < fragment_.blocks.size(); ++index) {
    Block& block = fragment_.blocks[index];
    // With one run added to each, the cheaper way wins among blocks that have never run.
    block.counter = cheapest_in(block);
    const bool spills_anyway =
        block.finds_rcx_spilled || (!block.has_target() && block.flow != x86::Flow::indirect_call);
    const auto cost = static_cast<float>(relative_cost(block.counter.way));
    candidates_.emplace_back((block.runs + 1) * (spills_anyway ? std::min(cost, shared_spill_cost) : cost), index,
                             Part::block);
    const auto list = [&](Part part, const Edge& edge, Counter& counter, x86::FlagSet live, float times) {
      if (!edge.is_in_graph()) return;
      counter.way = way_with(live);
      const float way_there = &edge == &fragment_.onward(block) ? 0 : trampoline_cost;
      const auto step = static_cast<float>(relative_cost(counter.way));
      const float each = (block.role == Block::Role::bet ? std::min(step, shared_spill_cost) : step) + way_there;
      candidates_.emplace_back((std::max(times, 0.F) + 1) * each * edge_premium, index, part);
    };
    list(Part::fall, block.fall, block.fall_counter, block.live_on_fall, block.runs - block.takes);
    if (may_count_taken(block)) list(Part::taken, block.taken, block.taken_counter, block.live_on_taken, block.takes);
  }
}

// Code that runs for long must loop, recurse or be an interpreter's handler. Nothing depends on where the alarms are,
// so one for which there is no cheap place is left out.
void CounterPlacement::place_alarms() {
  const TranslationRequest& request = fragment_.request;
  if (!fragment_.may_be_promoted()) return;
  constexpr size_t blocks_tried = 3;
  constexpr uint64_t bytes_for_an_instruction = 4;
  constexpr int32_t usual_amount = 16;
  std::vector<Block>& blocks = fragment_.blocks;
  if (request.arrival == Arrival::by_indirect_jump) place_alarm(blocks.front(), usual_amount);
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Block& block = blocks[index];
    const bool recurses = block.flow == x86::Flow::call && block.taken.target == request.address;
    if (!recurses && (block.taken.kind == Edge::Kind::unforeseen || !fragment_.branches_back(block))) continue;
    const uint64_t span = fragment_.end(fragment_.last(block)) - block.taken.target;
    const auto amount =
        static_cast<int32_t>(std::clamp<uint64_t>(span / bytes_for_an_instruction, 4, 4 * usual_amount));
    const size_t most_back = block.flow == x86::Flow::jump ? 1 : std::min(blocks_tried, index + 1);
    for (size_t back = 0; back < most_back && !place_alarm(blocks[index - back], amount);) ++back;
  }
}

bool CounterPlacement::place_alarm(Block& block, int32_t amount) const {
  const std::span<const Instruction> body = fragment_.body(block);
  for (size_t index = body.size(); index-- > 0 && !block.checkpoint;) {
    if (replaces_flags(*body[index].shape))
      block.checkpoint = {Checkpoint::Kind::alarm, static_cast<uint16_t>(index), amount};
  }
  return static_cast<bool>(block.checkpoint);
}

void CounterPlacement::estimate_frequencies() {
  constexpr uint32_t at_start = 4096;
  constexpr uint32_t ceiling = 1U << 22;
  constexpr uint32_t rounds_of_a_loop = 4;
  const std::vector<Block>& blocks = fragment_.blocks;
  frequencies_.assign(blocks.size(), 0);
  is_loop_head_.assign(blocks.size(), 0);
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Block& block = blocks[index];
    const bool conditional = block.fall.kind != Edge::Kind::none;
    if (conditional && block.taken.kind == Edge::Kind::local && block.taken.block <= index) {
      is_loop_head_[block.taken.block] = 1;
    }
  }
  frequencies_[0] = at_start;
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Block& block = blocks[index];
    uint32_t& frequency = frequencies_[index];
    frequency = std::clamp(frequency * (is_loop_head_[index] != 0 ? rounds_of_a_loop : 1), 16U, ceiling);
    const auto pass_on = [&](const Edge& edge, uint32_t amount) {
      if (edge.kind != Edge::Kind::local || edge.block <= index) return;
      frequencies_[edge.block] = std::min(frequencies_[edge.block] + amount, ceiling);
    };
    const uint32_t falling = frequency * share_falling(block, index) / 16;
    pass_on(block.fall, falling);
    pass_on(block.taken, frequency - falling);
    pass_on(block.after_call, frequency);
  }
}

Way CounterPlacement::way_with(x86::FlagSet live) const {
  if (!fragment_.options.uses(Optimisation::dead_flags)) return Way::spill;
  if (live == 0) return Way::add;
  // The running total takes an `add`, which needs the carry too.
  return live == x86::carry_flag && !fragment_.options.keeps_running_total ? Way::increment : Way::spill;
}

Counter CounterPlacement::cheapest_in(const Block& block) const {
  const std::span<const Instruction> body = fragment_.body(block);
  if (body.empty()) return {.way = way_with(block.live_out)};
  const bool ends_in_branch = block.flow != x86::Flow::next;
  Counter best{.way = Way::spill, .before = static_cast<uint16_t>(block.count - (ends_in_branch ? 1 : 0))};
  x86::FlagSet live = block.live_out;
  for (size_t index = body.size(); index-- > 0;) {
    const x86::Shape& shape = *body[index].shape;
    const auto position = static_cast<uint16_t>(index);
    live = live_before(fragment_, shape, fragment_.request.code.stable ? live : x86::all_flags);
    if (const Way way = way_with(live); way != Way::spill) return {.way = way, .before = position};

    // An instruction that may fault is second best. Its handler would see changed values in the flags that the
    // instruction was about to overwrite.
    const Way before_fault = way_with(shape.flags_read | (x86::all_flags & ~shape.flags_overwritten));
    if (before_fault != Way::spill) {
      best = {.way = before_fault, .before = position};
    } else if (best.way == Way::spill && shape.overwritten != x86::Reg::none && !fragment_.options.cache_sim &&
               fragment_.options.uses(Optimisation::dead_registers)) {
      best = {.way = Way::borrow, .borrowed = shape.overwritten, .before = position};
    }
  }
  return best;
}

std::optional<CounterPlacement::Sum> CounterPlacement::offer(size_t block, const Edge& edge) {
  if (edge.kind == Edge::Kind::local) return tree_.offer(end_node(block), start_node(edge.block), 0);
  // The other fragment's counters expect the thread to arrive with that block's potential still uncounted.
  const Sum left_uncounted = edge.joins_other_fragment() ? as_sum(fragment_.potential(*edge.entry)) : 0;
  return tree_.offer(end_node(block), outside_node, -left_uncounted);
}

}  // namespace whittle::engine
