#include "engine/translate/hot/layout.h"

#include <limits>
#include <numeric>
#include <tuple>

namespace whittle::engine {
namespace {

using x86::Flow;

struct Link {
  float worth;
  uint16_t from;
  uint16_t to;
};

/// The edges along which one block's code could run on into another's, the most valuable first.
std::vector<Link> list_links(const Fragment& fragment) {
  // The compiler's choice breaks a tie, and an edge with no condition needs a jump of its own unless it is a link.
  constexpr float as_compiled = 1.05F;
  constexpr float unconditional = 1.2F;
  std::vector<Link> links;
  for (const Block& block : fragment.blocks) {
    const auto add = [&](const Edge& edge, float worth) {
      if (edge.kind == Edge::Kind::local)
        links.push_back({worth, static_cast<uint16_t>(&block - fragment.blocks.data()), edge.block});
    };
    const bool calls = block.after_call.kind != Edge::Kind::none;
    const bool is_conditional = block.flow == Flow::branch;
    add(block.after_call, std::numeric_limits<float>::max());
    add(block.fall, (block.runs - block.takes) * (is_conditional ? as_compiled : unconditional));
    if (!calls && block.role != Block::Role::bet && !fragment.ticks(block))
      add(block.taken, is_conditional ? block.takes : block.runs * unconditional);
  }
  std::ranges::sort(links, {}, [](Link link) { return std::tuple(-link.worth, link.from, link.to); });
  return links;
}

constexpr uint16_t no_block = UINT16_MAX;

/// Returns each block's successor in its chain, and leaves `has_predecessor` false for each chain's first.
std::vector<uint16_t> form_chains(const Fragment& fragment, std::vector<bool>& has_predecessor) {
  std::vector<uint16_t> next(fragment.blocks.size(), no_block);
  std::vector<uint16_t> other_end(next.size());  // Valid at both ends of a chain.
  std::iota(other_end.begin(), other_end.end(), 0);
  for (const auto [worth, from, to] : list_links(fragment)) {
    if (next[from] != no_block || has_predecessor[to] || other_end[from] == to) continue;
    next[from] = to;
    has_predecessor[to] = true;
    const uint16_t head = other_end[from];
    const uint16_t tail = other_end[to];
    other_end[head] = tail;
    other_end[tail] = head;
  }
  return next;
}

void reorder(Fragment& fragment, std::span<const uint16_t> order) {
  std::vector<uint16_t> position(order.size());
  for (size_t each = 0; each < order.size(); ++each) position[order[each]] = static_cast<uint16_t>(each);
  const std::vector<Block> before = fragment.blocks;
  for (size_t each = 0; each < order.size(); ++each) {
    Block& block = fragment.blocks[each] = before[order[each]];
    for (Edge* edge : {&block.taken, &block.fall, &block.after_call}) {
      if (edge->kind == Edge::Kind::local) edge->block = position[edge->block];
    }
  }
}

}  // namespace

void lay_out(Fragment& fragment, std::span<const uint32_t> ranks, float busy_runs) {
  std::vector<bool> has_predecessor(fragment.blocks.size());
  const std::vector<uint16_t> next = form_chains(fragment, has_predecessor);
  std::vector<std::tuple<bool, uint32_t, uint16_t>> chains;
  for (size_t head = 0; head < next.size(); ++head) {
    if (has_predecessor[head]) continue;
    bool is_idle = true;
    for (size_t each = head; each != no_block; each = next[each]) is_idle &= fragment.blocks[each].runs < busy_runs;
    chains.emplace_back(is_idle, ranks[head], head);
  }
  std::ranges::sort(chains);
  std::vector<uint16_t> order;
  for (const auto& [is_idle, rank, head] : chains) {
    for (uint16_t each = head; each != no_block; each = next[each]) order.push_back(each);
  }
  reorder(fragment, order);

  // Where neither way comes next, the commoner gets the conditional jump, and the other needs a second.
  for (Block& block : fragment.blocks) {
    if (block.flow != Flow::branch || fragment.leads_to_next(block, block.fall)) continue;
    block.prefers_taken = fragment.leads_to_next(block, block.taken) || 2 * block.takes < block.runs;
  }
}

}  // namespace whittle::engine
