#pragma once

// Which ends of blocks matter to call paths. Both ways of following calls ask here.

#include "engine/translate/fragment.h"

namespace whittle::engine {

inline bool may_enter_function(const Fragment& fragment, const Edge& edge) {
  // In the first tier, a local edge to a function's start is a loop.
  if (edge.kind == Edge::Kind::none || (edge.kind == Edge::Kind::local && !fragment.is_hot())) return false;
  return edge.kind == Edge::Kind::dynamic || edge.kind == Edge::Kind::lookup ||
         hook_at(fragment.request.code.hooks, edge.target) != nullptr;
}

/// A tail call leaves no return address, so each instruction that may lead to a function's start must put its own place
/// in a slot. True if the block's last instruction is one of those.
inline bool is_call_site(const Fragment& fragment, const Block& block) {
  const bool goes_back = block.flow == x86::Flow::ret || block.flow == x86::Flow::service;
  return !goes_back && (may_enter_function(fragment, block.taken) || may_enter_function(fragment, block.fall));
}

/// How a block's last instruction may end frames.
struct WayOut {
  bool returns = false;
  bool loads_stack_pointer = false;
  bool leaves_changer = false;  ///< A function of Go's that changes stacks, which counts as loading the stack pointer.
};

inline WayOut way_out_of(const Fragment& fragment, const Block& block) {
  const x86::Flow flow = fragment.last(block).flow;
  if (flow != x86::Flow::ret && flow != x86::Flow::indirect_jump) return {};
  const bool leaves_changer = changes_stack(fragment.go_role(block));
  return {flow == x86::Flow::ret, leaves_changer || fragment.loads_stack_pointer(block), leaves_changer};
}

}  // namespace whittle::engine
