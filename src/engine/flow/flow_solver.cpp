#include "engine/flow/flow_solver.h"

#include "engine/flow/graph.h"

namespace whittle::flow {

using protocol::BlockRecord;

void FlowSolver::add_edge(Edge edge, const int64_t* count) {
  if (count != nullptr) {
    nodes_[edge.from].surplus -= *count;
    nodes_[edge.to].surplus += *count;
    if (edge.result != nullptr) *edge.result += *count;
    return;
  }
  for (const uint32_t node : {edge.from, edge.to}) {
    ++nodes_[node].unknown_edges;
    nodes_[node].sum_of_edge_numbers += static_cast<uint32_t>(unknown_edges_.size());
  }
  unknown_edges_.push_back(edge);
}

void FlowSolver::solve_from_leaf(uint32_t node) {
  while (node != outside_node && nodes_[node].unknown_edges == 1) {
    Node& leaf = nodes_[node];
    const uint32_t edge_number = leaf.sum_of_edge_numbers;
    const Edge& edge = unknown_edges_[edge_number];
    const bool leads_away = edge.from == node;
    if (edge.result != nullptr) *edge.result += leads_away ? leaf.surplus : -leaf.surplus;
    leaf.unknown_edges = 0;

    node = leads_away ? edge.to : edge.from;
    Node& neighbour = nodes_[node];
    neighbour.surplus += leaf.surplus;
    neighbour.sum_of_edge_numbers -= edge_number;
    --neighbour.unknown_edges;
  }
}

std::span<const int64_t> FlowSolver::solve(std::span<const BlockRecord> blocks, uint32_t first,
                                           std::span<const int64_t> counters, std::span<ExtraFlow> extra) {
  nodes_.assign(node_count(blocks.size()), {});
  counts_.assign(blocks.size(), 0);
  falls_.assign(blocks.size(), 0);
  unknown_edges_.clear();
  const int64_t* counter = counters.data();
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    const BlockRecord& block = blocks[index];
    const auto take_counter = [&](BlockRecord::Flags flag) { return (block.flags & flag) != 0 ? counter++ : nullptr; };
    const auto add_branch = [&](uint32_t target, const int64_t* count, int64_t* result) {
      if (target == protocol::no_edge) return;
      const bool is_local = target != protocol::outside && target >= first;
      add_edge({end_node(index), is_local ? start_node(target - first) : outside_node, result}, count);
    };
    nodes_[start_node(index)].surplus += extra[first + index].into_start;
    nodes_[end_node(index)].surplus += extra[first + index].into_end;
    if ((block.flags & BlockRecord::open) != 0) add_edge({outside_node, start_node(index), nullptr}, nullptr);
    add_edge({start_node(index), end_node(index), &counts_[index]}, take_counter(BlockRecord::counts_block));
    add_branch(block.taken, take_counter(BlockRecord::counts_taken),
               block.taken < first ? &extra[block.taken].into_start : nullptr);
    add_branch(block.fall, take_counter(BlockRecord::counts_fall), &falls_[index]);
  }
  for (uint32_t node = 1; node < nodes_.size(); ++node) solve_from_leaf(node);
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    if (blocks[index].fall < first) extra[blocks[index].fall].into_start += falls_[index];
  }
  return counts_;
}

}  // namespace whittle::flow
