#include "engine/runtime/simulate/call_tree.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

constexpr Address above_all = UINT64_MAX;
/// How far below a function's entry its stack pointer may be, for a stack to be known as that function's.
constexpr Address largest_frame = 1U << 20;
/// How far from its innermost frame a stack is taken up again by the function that left it.
constexpr Address resuming_distance = 256;
constexpr size_t most_suspended = 100'000;

}  // namespace

void CallTree::map_nodes() {
  node_bytes_ = protocol::call_node_bytes(arena::settings());
  const uint64_t offset = protocol::space_offset(arena::space_number()) + protocol::call_nodes_offset;
  nodes_ = static_cast<std::byte*>(arena::map(offset, protocol::max_call_nodes * node_bytes_, nodes_));
}

uint32_t CallTree::add_node(uint32_t parent, uint32_t function) {
  const uint32_t node = arena::space().call_nodes++;
  if (node >= protocol::max_call_nodes)
    refuse("the program has over 16 million call paths; measure less of it, or without --calls");
  node_at(node) = {parent, function, protocol::no_number, protocol::no_number, 0};
  return node;
}

void CallTree::restart() {
  if (nodes_ == nullptr) map_nodes();
  if (root_ == protocol::no_number) {
    root_ = add_node(protocol::no_number, protocol::no_number);
    recent_.fill({});
    slots_.clear();
    children_ = 0;
    resize_slots(256);
  }
  suspended_.clear();
  frames_.assign(64, {above_all, root_});
  top_ = frames_.data();
  base_ = 0;
}

void CallTree::forked() {
  const std::vector<Frame> open(frames_.data() + 1, top_ + 1);
  map_nodes();
  root_ = protocol::no_number;
  restart();
  for (const Frame& frame : open) enter(frame.stack_pointer, frame.function, frame.is_stub, false);
}

void CallTree::forget_costs() {
  for (uint32_t node = 0; node < arena::space().call_nodes; ++node) {
    std::memset(&node_at(node).calls, 0, node_bytes_ - offsetof(protocol::CallNode, calls));
  }
}

void CallTree::resize_slots(size_t count) {
  const std::vector<uint32_t> old = std::exchange(slots_, std::vector<uint32_t>(count, protocol::no_number));
  slot_shift_ = 64 - std::countr_zero(count);
  for (const uint32_t node : old) {
    if (node == protocol::no_number) continue;
    size_t slot = hash(node_at(node).parent, node_at(node).function) >> slot_shift_;
    while (slots_[slot] != protocol::no_number) slot = (slot + 1) & (count - 1);
    slots_[slot] = node;
  }
}

// A large tree misses the processor's caches at every step through a hash table. A node's first children were made
// soon after it, and so lie near it.
uint32_t CallTree::find_child(uint32_t parent, uint32_t function) {
  constexpr int longest_list = 12;
  uint32_t* link = &node_at(parent).first_child;
  for (int length = 0; length < longest_list; ++length) {
    if (*link == protocol::no_number) return *link = add_node(parent, function);
    if (node_at(*link).function == function) return *link;
    link = &node_at(*link).next_sibling;
  }
  return find_among_many(parent, function);
}

uint32_t CallTree::find_among_many(uint32_t parent, uint32_t function) {
  size_t slot = hash(parent, function) >> slot_shift_;
  for (; slots_[slot] != protocol::no_number; slot = (slot + 1) & (slots_.size() - 1)) {
    const protocol::CallNode& node = node_at(slots_[slot]);
    if (node.parent == parent && node.function == function) return slots_[slot];
  }
  const uint32_t node = slots_[slot] = add_node(parent, function);
  if (++children_ * 2 > slots_.size()) resize_slots(slots_.size() * 2);
  return node;
}

void CallTree::end_jump_chain(Address stack_pointer, uint32_t function) {
  while (top_->stack_pointer == stack_pointer && top_->is_stub) --top_;
  for (Frame* frame = top_; frame->stack_pointer == stack_pointer; --frame) {
    if (frame->function == function) top_ = frame - 1;
  }
}

void CallTree::grow() {
  const size_t depth = top_ - frames_.data();
  frames_.resize(frames_.size() * 2);
  top_ = &frames_[depth];
}

void CallTree::switch_to(Stack stack, Address left_at) {
  frames_.resize(top_ + 1 - frames_.data());
  if (frames_.size() > 1) {
    if (suspended_.size() == most_suspended) suspended_.erase(suspended_.begin());
    const Address base = std::max(base_, frames_[1].stack_pointer);
    suspended_[left_at] = {std::move(frames_), base};
  }
  frames_ = std::move(stack.frames);
  top_ = &frames_.back();
  base_ = stack.base;
}

void CallTree::load_stack_pointer(Address stack_pointer) {
  const bool is_empty = top_ == frames_.data();
  const Address innermost = is_empty ? base_ : top_->stack_pointer;
  const Address base = is_empty ? base_ : std::max(base_, frames_[1].stack_pointer);
  const auto other = suspended_.lower_bound(stack_pointer - resuming_distance);
  const auto distance = [&](Address frame) {
    return frame > stack_pointer ? frame - stack_pointer : stack_pointer - frame;
  };
  const Address to_other = other == suspended_.end() ? above_all : distance(other->first);
  const auto take_up = [&](auto stack) { switch_to(std::move(suspended_.extract(stack).mapped()), innermost); };

  const bool within = stack_pointer >= innermost && stack_pointer <= base + resuming_distance;
  if (to_other <= resuming_distance && to_other < distance(innermost)) {
    take_up(other);
  } else if (!within) {
    const Address below_here = stack_pointer < innermost ? innermost - stack_pointer : above_all;
    if (other != suspended_.begin() && stack_pointer <= std::prev(other)->second.base) {
      take_up(std::prev(other));
    } else if (to_other < std::min(below_here, largest_frame)) {
      take_up(other);
    } else if (below_here >= largest_frame) {
      switch_to({{{above_all, root_}}, stack_pointer}, innermost);
    }
  }
  leave(stack_pointer - 1);
}

void CallTree::enter_signal_stack(Address stack_pointer) {
  switch_to({{{above_all, top_->node}}, stack_pointer}, top_->stack_pointer);
}

}  // namespace whittle::engine
