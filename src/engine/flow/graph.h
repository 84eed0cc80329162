#pragma once

// The flow graph of one fragment, as both the translator and the launcher number it.
//
// Each block is an edge from its start node to its end node, and each branch is an edge from one block's end to
// another's start. Calls, returns and indirect jumps all lead to one node, "outside", and so do the entries of open
// blocks. So nothing is assumed about a call coming back.

#include <cstddef>
#include <cstdint>

namespace whittle::flow {

constexpr uint32_t outside_node = 0;
constexpr uint32_t start_node(size_t block) { return static_cast<uint32_t>((2 * block) + 1); }
constexpr uint32_t end_node(size_t block) { return static_cast<uint32_t>((2 * block) + 2); }
constexpr size_t node_count(size_t blocks) { return (2 * blocks) + 1; }

}  // namespace whittle::flow
