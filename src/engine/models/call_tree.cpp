#include "engine/models/call_tree.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace whittle::models {
namespace {

using protocol::no_number;

constexpr Address above_all{UINT64_MAX};
constexpr uint64_t endless = UINT64_MAX;
/// How far below a function's entry its stack pointer may be, for a stack to be known as that function's.
constexpr uint64_t largest_frame = 1U << 20;
/// How far from its innermost frame a stack is taken up again by the function that left it.
constexpr uint64_t resuming_distance = 256;
constexpr size_t most_suspended = 100'000;

uint64_t distance(Address one, Address other) { return one > other ? one - other : other - one; }

}  // namespace

// ---- Nodes ----

uint32_t CallNodeStore::add(uint32_t parent, uint32_t function) const {
  const uint32_t node = (*count)++;
  if (node >= capacity) on_full();
  (*this)[node] = {parent, function, no_number, no_number, 0};
  return node;
}

void CallNodeStore::forget_costs() const {
  for (uint32_t node = 0; node < *count; ++node) {
    (*this)[node].calls = 0;
    std::memset(costs(node), 0, node_bytes - sizeof(protocol::CallNode));
  }
}

CallTree::CallTree(const CallNodeStore& nodes) : nodes_(nodes) { plant_root(); }

void CallTree::plant_root() {
  root_ = nodes_.add(no_number, no_number);
  recent_.fill({no_number, no_number, no_number});
  overflow_.clear();
  overflow_count_ = 0;
  resize_overflow(256);
  close_all_frames();
}

void CallTree::move_to(const CallNodeStore& nodes) {
  const std::vector<Frame> open(frames_.data() + 1, top_ + 1);
  nodes_ = nodes;
  plant_root();
  for (const Frame& frame : open) enter(frame.stack_pointer, frame.function, frame.is_plt_stub, false);
}

// In a large tree, every step through a hash table misses the processor's caches. A node's first children were made
// soon after it, and so lie near it: those are found through a list.
uint32_t CallTree::find_child(uint32_t parent, uint32_t function) {
  constexpr int longest_list = 12;
  uint32_t* link = &nodes_[parent].first_child;
  for (int length = 0; length < longest_list; ++length) {
    if (*link == no_number) *link = nodes_.add(parent, function);
    if (nodes_[*link].function == function) return *link;
    link = &nodes_[*link].next_sibling;
  }
  return find_among_many(parent, function);
}

uint32_t CallTree::find_among_many(uint32_t parent, uint32_t function) {
  size_t position = hash(parent, function) >> overflow_shift_;
  for (; overflow_[position] != no_number; position = (position + 1) & (overflow_.size() - 1)) {
    const protocol::CallNode& node = nodes_[overflow_[position]];
    if (node.parent == parent && node.function == function) return overflow_[position];
  }
  const uint32_t node = nodes_.add(parent, function);
  overflow_[position] = node;
  ++overflow_count_;
  if (overflow_count_ * 2 > overflow_.size()) resize_overflow(overflow_.size() * 2);
  return node;
}

void CallTree::resize_overflow(size_t size) {
  const std::vector<uint32_t> old = std::exchange(overflow_, std::vector<uint32_t>(size, no_number));
  overflow_shift_ = 64 - std::countr_zero(size);
  for (const uint32_t node : old) {
    if (node == no_number) continue;
    size_t position = hash(nodes_[node].parent, nodes_[node].function) >> overflow_shift_;
    while (overflow_[position] != no_number) position = (position + 1) & (size - 1);
    overflow_[position] = node;
  }
}

// ---- Frames ----

void CallTree::close_all_frames() {
  suspended_.clear();
  frames_.assign(64, {above_all, root_});
  top_ = frames_.data();
  highest_ = Address::null;
}

/// Frames with the same stack pointer reached each other by jumps. A stub's frame ends when it jumps on. And where
/// `function` is in the chain already, the chain is cut back to before it, so that a cycle of tail calls adds no depth.
void CallTree::shorten_jump_chain(Address stack_pointer, uint32_t function) {
  while (top_->stack_pointer == stack_pointer && top_->is_plt_stub) --top_;
  for (Frame* frame = top_; frame->stack_pointer == stack_pointer; --frame) {
    if (frame->function == function) top_ = frame - 1;
  }
}

void CallTree::grow() {
  const size_t depth = top_ - frames_.data();
  frames_.resize(frames_.size() * 2);
  top_ = &frames_[depth];
}

// ---- Stacks ----

void CallTree::switch_to(Stack stack, Address left_at) {
  frames_.resize(top_ + 1 - frames_.data());
  if (frames_.size() > 1) {
    if (suspended_.size() == most_suspended) suspended_.erase(suspended_.begin());
    const Address highest = std::max(highest_, frames_[1].stack_pointer);
    suspended_[left_at] = {std::move(frames_), highest};
  }
  frames_ = std::move(stack.frames);
  top_ = &frames_.back();
  highest_ = stack.highest;
}

/// Nothing says where a stack begins or ends, so this judges by the frames that are known. The surest signs come first.
CallTree::SuspendedStacks::iterator CallTree::suspended_stack_at(Address stack_pointer, Address innermost,
                                                                 bool is_within_present) {
  const auto above = suspended_.lower_bound(stack_pointer - resuming_distance);
  const uint64_t to_above = above == suspended_.end() ? endless : distance(above->first, stack_pointer);

  // A coroutine resumes just where it was left, even if its stack lies inside the present one.
  if (to_above <= resuming_distance && to_above < distance(innermost, stack_pointer)) return above;
  if (is_within_present) return suspended_.end();

  // A `longjmp` lands among the frames of a suspended stack, as it does out of a handler on the signal stack.
  if (above != suspended_.begin() && stack_pointer <= std::prev(above)->second.highest) return std::prev(above);

  // A function with a large frame resumes far below its entry. The nearest frame above it is taken for its own.
  const uint64_t below_present = stack_pointer < innermost ? innermost - stack_pointer : endless;
  return to_above < std::min(below_present, largest_frame) ? above : suspended_.end();
}

void CallTree::load_stack_pointer(Address stack_pointer) {
  const bool is_empty = top_ == frames_.data();
  const Address innermost = is_empty ? highest_ : top_->stack_pointer;
  const Address outermost = is_empty ? highest_ : std::max(highest_, frames_[1].stack_pointer);
  const bool is_within_present = stack_pointer >= innermost && stack_pointer <= outermost + resuming_distance;
  const bool is_in_innermost_frame = stack_pointer < innermost && innermost - stack_pointer < largest_frame;

  const auto suspended = suspended_stack_at(stack_pointer, innermost, is_within_present);
  if (suspended != suspended_.end()) {
    switch_to(std::move(suspended_.extract(suspended).mapped()), innermost);
  } else if (!is_within_present && !is_in_innermost_frame) {
    const Frame sentinel{above_all, root_};
    switch_to({{sentinel}, stack_pointer}, innermost);
  }
  leave(stack_pointer - 1);
}

void CallTree::enter_signal_stack(Address stack_pointer) {
  const Frame sentinel{above_all, top_->node};
  switch_to({{sentinel}, stack_pointer}, top_->stack_pointer);
}

}  // namespace whittle::models
