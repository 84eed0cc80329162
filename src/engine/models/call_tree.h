#pragma once

// One thread's call paths. A shadow stack follows the real one by stack pointer, so it needs no pairing of calls with
// returns: a frame ends when the stack pointer has passed it, however it got there.
//
//   - A jump to a function's start is a call from the function that jumps, unless the target is already in the same
//     chain of jumps.
//   - A PLT stub is a function, and what it jumps to is called by the stub's caller.
//   - A stack that the thread leaves is put aside, and taken up again when the stack pointer comes back to it.

#include <map>
#include <vector>

#include "engine/protocol/arena.h"

namespace whittle::models {

/// The memory in which all threads of an address space keep their nodes.
struct CallNodeStore {
  std::byte* bytes;
  size_t node_bytes;
  std::atomic<uint32_t>* count;
  uint32_t capacity;
  void (*on_full)();  ///< Must not return.

  [[nodiscard]] protocol::CallNode& operator[](uint32_t node) const {
    return *reinterpret_cast<protocol::CallNode*>(bytes + (node * node_bytes));
  }
  /// One for each recorded event.
  [[nodiscard]] int64_t* costs(uint32_t node) const { return reinterpret_cast<int64_t*>(&(*this)[node] + 1); }

  [[nodiscard]] uint32_t add(uint32_t parent, uint32_t function) const;
  /// Zeroes the calls and costs of every node, and keeps the paths.
  void forget_costs() const;
};

class CallTree {
 public:
  explicit CallTree(const CallNodeStore& nodes);

  /// Makes the tree ready for another thread: it keeps its nodes, but no path is open.
  void close_all_frames();
  /// Goes on in an empty store, in which it opens the present path again without counting any call.
  void move_to(const CallNodeStore& nodes);

  void enter(Address stack_pointer, uint32_t function, bool is_plt_stub, bool counted) {
    while (top_->stack_pointer < stack_pointer) --top_;
    if (top_->stack_pointer == stack_pointer) shorten_jump_chain(stack_pointer, function);
    const uint32_t node = child(top_->node, function);
    if (top_ + 1 == frames_.data() + frames_.size()) grow();
    *++top_ = {stack_pointer, node, function, is_plt_stub};
    nodes_[node].calls += counted ? 1 : 0;
  }
  [[nodiscard]] bool is_innermost(Address stack_pointer, uint32_t function) const {
    return top_->stack_pointer == stack_pointer && top_->function == function;
  }
  /// The innermost function is about to be entered again, by the same call.
  void take_back_call() { --nodes_[top_->node].calls; }
  /// The thread is about to return, with its return address at `stack_pointer`.
  void leave(Address stack_pointer) {
    while (top_->stack_pointer <= stack_pointer) --top_;
  }
  /// The stack pointer was set from elsewhere: by `longjmp`, an exception, or a switch to another stack.
  void load_stack_pointer(Address stack_pointer);
  /// A handler starts on its own stack, but is called by the function that it interrupts.
  void enter_signal_stack(Address stack_pointer);

  /// The open path's costs, one for each recorded event.
  [[nodiscard]] int64_t* costs() const { return nodes_.costs(top_->node); }
  void forget_costs() const { nodes_.forget_costs(); }

 private:
  struct Frame {
    Address stack_pointer;  ///< At the function's entry. A stack's first frame is a sentinel, above all others.
    uint32_t node;
    uint32_t function : 31;
    bool is_plt_stub : 1;
  };
  struct Stack {
    std::vector<Frame> frames;
    Address highest;  ///< The highest stack pointer that is known to be on it.
  };
  using SuspendedStacks = std::map<Address, Stack>;
  struct RecentCall {
    uint32_t parent, function, node;
  };
  static constexpr unsigned recent_bits = 12;

  static uint64_t hash(uint32_t parent, uint32_t function) {
    return (uint64_t{parent} << 32 | function) * 0x9e37'79b9'7f4a'7c15;
  }
  uint32_t child(uint32_t parent, uint32_t function) {
    RecentCall& recent = recent_[hash(parent, function) >> (64 - recent_bits)];
    if (recent.parent != parent || recent.function != function) {
      recent = {parent, function, find_child(parent, function)};
    }
    return recent.node;
  }
  uint32_t find_child(uint32_t parent, uint32_t function);
  uint32_t find_among_many(uint32_t parent, uint32_t function);
  void resize_overflow(size_t size);
  void plant_root();

  void shorten_jump_chain(Address stack_pointer, uint32_t function);
  void grow();
  SuspendedStacks::iterator suspended_stack_at(Address stack_pointer, Address innermost, bool is_within_present);
  void switch_to(Stack stack, Address left_at);

  CallNodeStore nodes_;
  uint32_t root_ = protocol::no_number;

  std::vector<Frame> frames_;
  Frame* top_ = nullptr;
  Address highest_ = Address::null;
  SuspendedStacks suspended_;  ///< By the stack pointers of their innermost frames.

  std::array<RecentCall, 1U << recent_bits> recent_{};
  std::vector<uint32_t> overflow_;  ///< A hash table of the children for which their parents' lists had no room.
  size_t overflow_count_ = 0;
  unsigned overflow_shift_ = 0;
};

}  // namespace whittle::models
