#include "engine/models/call_tree.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace whittle::models {
namespace {

using protocol::no_number;

constexpr uint64_t endless = UINT64_MAX;
/// How far below a function's entry its stack pointer may be, for a stack to be known as that function's.
constexpr uint64_t largest_frame = 1U << 20;
/// How far from its innermost frame a stack is taken up again by the function that left it.
constexpr uint64_t resuming_distance = 256;
constexpr size_t most_suspended = 100'000;

uint64_t distance(Address one, Address other) { return one > other ? one - other : other - one; }

}  // namespace

// ---- Nodes ----

void CallNodeStore::save_costs(std::vector<int64_t>& saved) const {
  saved.resize(*count * (1 + events()));
  auto next = saved.begin();
  for (uint32_t node = 0; next != saved.end(); ++node) {
    *next++ = (*this)[node].calls;
    next = std::copy_n(costs(node), events(), next);
  }
}

void CallNodeStore::restore_costs(std::span<const int64_t> saved) const {
  const auto take = [&saved] { return saved.empty() ? 0 : std::exchange(saved, saved.subspan(1)).front(); };
  for (uint32_t node = 0; node < *count; ++node) {
    (*this)[node].calls = take();
    std::generate_n(costs(node), events(), take);
  }
}

CallTree::CallTree(const CallNodeStore& nodes) : nodes_(nodes) { plant_root(); }

void CallTree::plant_root() {
  root_ = add_node({no_number, no_number, no_number}, 0, *this);
  recent_.fill({{no_number}});
  overflow_.clear();
  overflow_count_ = 0;
  resize_overflow(256);
  close_all_frames();
}

void CallTree::move_to(const CallNodeStore& nodes) {
  const std::vector<Frame> open(frames_.data(), top_ + 1);
  const std::vector<Pin> pins = pins_;
  nodes_ = nodes;
  plant_root();
  open_again(open, pins);
}

uint32_t CallTree::add_node(const ChildKey& key, uint32_t call_site, const OpenPath& path) {
  const uint32_t node = (*nodes_.count)++;
  if (node >= nodes_.capacity) nodes_.on_full();
  nodes_[node] = {key.parent, key.function, no_number, no_number, 0, call_site, 0, key.site};
  constexpr size_t too_long = 256;
  if (key.function < protocol::CallNode::other_calls) {
    nodes_[node].cycle_length = path.frames_since(key.function, too_long) % too_long;
  }
  return node;
}

CallTree::ChildKey CallTree::key_of(uint32_t node) const {
  return {nodes_[node].parent, nodes_[node].function, nodes_[node].only_site};
}

/// Recursion by way of a library could double the paths at each level, so it is left out.
bool CallTree::needs_own_node(const ChildKey& call, const OpenPath& path) const {
  constexpr size_t longest_cycle = 64;
  if (call.site == 0 || nodes_.objects[call.site] == nodes_.objects[call.function]) return false;
  return path.frames_since(call.function, longest_cycle) == longest_cycle;
}

CallTree::Callee CallTree::find_callee(const ChildKey& call, const OpenPath& path) {
  const uint32_t node = find_child({call.parent, call.function, no_number}, call.site, path);
  const uint32_t cycle_length = nodes_[node].cycle_length;
  if (nodes_[node].call_site == call.site) return {node, no_number, cycle_length};
  if (needs_own_node(call, path)) return {find_child(call, call.site, path), no_number, cycle_length};
  return {node, find_child({node, protocol::CallNode::other_calls, call.site}, call.site, path), cycle_length};
}

void CallTree::remember_call(RecentCall& recent, uint32_t parent, uint32_t function, uint32_t site) {
  const ChildKey key{parent, function, site};
  recent = {key, find_callee(key, *this)};
}

// In a large tree, every step through a hash table misses the processor's caches. A node's first children were made
// soon after it, and so lie near it: those are found through a list.
uint32_t CallTree::find_child(const ChildKey& key, uint32_t call_site, const OpenPath& path) {
  constexpr int longest_list = 12;
  uint32_t* link = &nodes_[key.parent].first_child;
  for (int length = 0; length < longest_list; ++length) {
    if (*link == no_number) *link = add_node(key, call_site, path);
    if (key_of(*link) == key) return *link;
    link = &nodes_[*link].next_sibling;
  }
  return find_among_many(key, call_site, path);
}

uint32_t CallTree::find_among_many(const ChildKey& key, uint32_t call_site, const OpenPath& path) {
  size_t position = key.hash() >> overflow_shift_;
  for (; overflow_[position] != no_number; position = (position + 1) & (overflow_.size() - 1)) {
    if (key_of(overflow_[position]) == key) return overflow_[position];
  }
  const uint32_t node = add_node(key, call_site, path);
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
    size_t position = key_of(node).hash() >> overflow_shift_;
    while (overflow_[position] != no_number) position = (position + 1) & (size - 1);
    overflow_[position] = node;
  }
}

// ---- The inclusive cost of other sites ----

void CallTree::start_sum(uint32_t node) {
  ++top_->open_sums;
  open_calls_.push_back(node);
  for (const int64_t sum : std::span(sums_).first(nodes_.events())) open_calls_.push_back(sum);
}

uint32_t CallTree::inner_runs_of(uint32_t other_calls) {
  const uint32_t site = nodes_[other_calls].only_site;
  return find_child({other_calls, protocol::CallNode::inner_runs, site}, site, *this);
}

void CallTree::end_sums() {
  const size_t words = top_->open_sums * (1 + nodes_.events());
  settle(std::span(open_calls_).last(words));
  open_calls_.resize(open_calls_.size() - words);
}

void CallTree::settle(std::span<int64_t> open_calls) const {
  const size_t events = nodes_.events();
  for (size_t at = 0; at < open_calls.size(); at += 1 + events) {
    int64_t* const costs = nodes_.costs(static_cast<uint32_t>(open_calls[at]));
    for (size_t event = 0; event < events; ++event) {
      costs[event] += sums_[event] - std::exchange(open_calls[at + 1 + event], sums_[event]);
    }
  }
}

void CallTree::settle() {
  settle(open_calls_);
  for (auto& [left_at, stack] : suspended_) {
    if (stack.is_interrupted) settle(stack.open_calls);
  }
}

// ---- Frames ----

size_t CallTree::frames_since(uint32_t function, size_t most) const {
  const size_t frames = std::min(most, depth());
  for (size_t between = 0; between < frames; ++between) {
    if ((top_ - between)->function == function) return between;
  }
  return most;
}

uint32_t CallTree::tail_call_site(Address stack_pointer) const {
  return top_->stack_pointer == stack_pointer && top_[-1].stack_pointer == stack_pointer ? top_->site : 0;
}

void CallTree::keep_tail_callers(Address stack_pointer) {
  for (Frame* frame = top_ - 1; frame->stack_pointer == stack_pointer; --frame) frame->stack_pointer += 1;
}

void CallTree::list_call_sites(Address stack_pointer, std::span<uint32_t> sites) const {
  constexpr ptrdiff_t most_frames = 256;
  const Frame* const end = top_ - std::min(most_frames, top_ - frames_.data());
  auto next = sites.begin();
  bool has_recursed = false;
  for (const Frame* frame = top_; frame != end && next != sites.end(); --frame) {
    const bool is_callee = frame == top_ && frame->stack_pointer <= stack_pointer;
    if (!is_callee && frame->site != 0 && (!has_recursed || std::find(sites.begin(), next, frame->site) == next)) {
      *next++ = frame->site;
    }
    has_recursed |= frame->callee.cycle_length != 0 || frame->function == frame[-1].function;
  }
}

void CallTree::close_all_frames() {
  suspended_.clear();
  open_calls_.clear();
  pins_.clear();
  is_in_go_ = false;
  frames_.assign(64, {above_all, {root_}});
  top_ = frames_.data();
  highest_ = Address::null;
}

/// Frames with the same stack pointer reached each other by jumps. A stub's frame ends when it jumps on. And where
/// `function` is in the chain already, the chain is cut back to before it, so that a cycle of tail calls adds no depth.
/// Either way, the call is then from the site of the frame that it replaces. Returns the call's site.
uint32_t CallTree::shorten_jump_chain(Address stack_pointer, uint32_t function, uint32_t site) {
  const Frame* kept = top_;
  while (kept->stack_pointer == stack_pointer && kept->is_plt_stub) --kept;
  for (const Frame* frame = kept; frame->stack_pointer == stack_pointer; --frame) {
    if (frame->function == function) kept = frame - 1;
  }
  while (top_ != kept) {
    site = top_->site;
    pop();
  }
  return site;
}

void CallTree::grow() {
  const size_t open = depth();
  frames_.resize(frames_.size() * 2);
  top_ = &frames_[open];
}

// ---- Stacks ----

void CallTree::switch_to(Stack stack, Address left_at, bool interrupts) {
  if (!interrupts) settle(open_calls_);
  frames_.resize(top_ + 1 - frames_.data());
  if (frames_.size() > 1) {
    if (suspended_.size() == most_suspended) suspended_.erase(suspended_.begin());
    const Address highest = std::max(highest_, frames_[1].stack_pointer);
    suspended_[left_at] = {std::move(frames_), highest,          std::move(open_calls_),
                           interrupts,         std::move(pins_), is_in_go_};
  }
  frames_ = std::move(stack.frames);
  top_ = &frames_.back();
  highest_ = stack.highest;
  open_calls_ = std::move(stack.open_calls);
  pins_ = std::move(stack.pins);
  is_in_go_ = stack.is_in_go;
  if (!stack.is_interrupted) restart_sums();
}

/// What other coroutines have done meanwhile is no part of the open calls.
void CallTree::restart_sums() {
  for (size_t at = 0; at < open_calls_.size(); at += 1 + nodes_.events()) {
    std::copy_n(sums_.begin(), nodes_.events(), &open_calls_[at + 1]);
  }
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
  if (is_in_go_ || !pins_.empty()) return leave(stack_pointer - 1);
  const bool is_empty = top_ == frames_.data();
  const Address innermost = is_empty ? highest_ : top_->stack_pointer;
  const Address outermost = is_empty ? highest_ : std::max(highest_, frames_[1].stack_pointer);
  const bool is_within_present = stack_pointer >= innermost && stack_pointer <= outermost + resuming_distance;
  const bool is_in_innermost_frame = stack_pointer < innermost && innermost - stack_pointer < largest_frame;

  const auto suspended = suspended_stack_at(stack_pointer, innermost, is_within_present);
  if (suspended != suspended_.end()) {
    switch_to(std::move(suspended_.extract(suspended).mapped()), innermost);
  } else if (!is_within_present && !is_in_innermost_frame) {
    const Frame sentinel{above_all, {root_}};
    switch_to({{sentinel}, stack_pointer}, innermost);
  }
  leave(stack_pointer - 1);
}

void CallTree::enter_signal_stack(Address stack_pointer) {
  const Frame sentinel{above_all, {top_->callee.node}};
  switch_to({{sentinel}, stack_pointer}, innermost_stack_pointer(), true);
}

}  // namespace whittle::models
