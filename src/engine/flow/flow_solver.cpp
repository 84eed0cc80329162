#include "engine/flow/flow_solver.h"

namespace whittle::flow {
namespace {

constexpr uint32_t outside_node = 0;
constexpr uint32_t start_node(uint32_t block) { return (2 * block) + 1; }
constexpr uint32_t end_node(uint32_t block) { return (2 * block) + 2; }

}  // namespace

void FlowSolver::add_edge(Edge edge, const int64_t* count) {
  if (count != nullptr) {
    nodes_[edge.from].surplus -= *count;
    nodes_[edge.to].surplus += *count;
    if (edge.result != nullptr) *edge.result += *count;
    return;
  }
  for (const uint32_t node : {edge.from, edge.to}) {
    ++nodes_[node].unknown_edges;
    nodes_[node].edge_sum += static_cast<uint32_t>(edges_.size());
  }
  edges_.push_back(edge);
}

void FlowSolver::peel(uint32_t node) {
  while (node != outside_node && nodes_[node].unknown_edges == 1) {
    Node& leaf = nodes_[node];
    const Edge& edge = edges_[leaf.edge_sum];
    if (edge.result != nullptr) *edge.result += edge.from == node ? leaf.surplus : -leaf.surplus;
    node = edge.from == node ? edge.to : edge.from;
    nodes_[node].surplus += leaf.surplus;
    nodes_[node].edge_sum -= leaf.edge_sum;
    --nodes_[node].unknown_edges;
    leaf.unknown_edges = 0;
  }
}

std::span<const int64_t> FlowSolver::solve(std::span<const protocol::BlockRecord> blocks, uint32_t first,
                                           std::span<const int64_t> counters, std::span<ExtraFlow> extra) {
  nodes_.assign((2 * blocks.size()) + 1, {});
  counts_.assign(blocks.size(), 0);
  edges_.clear();
  const int64_t* counter = counters.data();
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    const protocol::BlockRecord& block = blocks[index];
    const auto take_counter = [&](protocol::BlockRecord::Flags flag) {
      return (block.flags & flag) != 0 ? counter++ : nullptr;
    };
    const auto leave_for = [&](uint32_t target, const int64_t* count) {
      if (target == protocol::no_edge) return;
      const bool is_local = target != protocol::outside && target >= first;
      int64_t* const result = target < first ? &extra[target].into_start : nullptr;
      add_edge({end_node(index), is_local ? start_node(target - first) : outside_node, result}, count);
    };
    nodes_[start_node(index)].surplus += extra[first + index].into_start;
    nodes_[end_node(index)].surplus += extra[first + index].into_end;
    if ((block.flags & protocol::BlockRecord::open) != 0) add_edge({outside_node, start_node(index), nullptr}, nullptr);
    add_edge({start_node(index), end_node(index), &counts_[index]}, take_counter(protocol::BlockRecord::counts_block));
    leave_for(block.taken, nullptr);
    leave_for(block.fall, take_counter(protocol::BlockRecord::counts_fall));
  }
  for (uint32_t node = 1; node < nodes_.size(); ++node) peel(node);
  return counts_;
}

}  // namespace whittle::flow
