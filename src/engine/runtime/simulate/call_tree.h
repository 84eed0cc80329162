#pragma once

// One thread's call paths. A shadow stack follows the real one by stack pointer, so it needs no pairing of calls with
// returns: a frame ends when the stack pointer has passed it, however it got there.
//
//   A jump to a function's start is a call from the jumper, unless that function is already in the same chain of jumps.
//   A PLT stub is a function, and what it jumps to is called by the stub's caller.
//   A stack that the thread leaves is put aside, and taken up again when the stack pointer comes back to it.

#include <map>
#include <vector>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"
#include "engine/translate/directory.h"

namespace whittle::engine {

class CallTree {
 public:
  CallTree() { restart(); }

  /// For a new thread: keeps the paths, but none is open.
  void restart();
  /// The nodes were the parent's.
  void forked();

  void enter(Address stack_pointer, uint32_t function, bool is_stub, bool counted) {
    while (top_->stack_pointer < stack_pointer) --top_;
    if (top_->stack_pointer == stack_pointer) end_jump_chain(stack_pointer, function);
    const uint32_t node = child(top_->node, function);
    if (top_ + 1 == frames_.data() + frames_.size()) grow();
    *++top_ = {stack_pointer, node, function, is_stub};
    node_at(node).calls += counted ? 1 : 0;
  }
  void leave(Address stack_pointer) {
    while (top_->stack_pointer <= stack_pointer) --top_;
  }
  void load_stack_pointer(Address stack_pointer);
  void enter_signal_stack(Address stack_pointer);

  /// The open path's costs, one for each recorded event.
  int64_t* costs() { return reinterpret_cast<int64_t*>(&node_at(top_->node) + 1); }
  static void forget_costs();

 private:
  struct Frame {
    Address stack_pointer;  ///< At the function's entry. A stack's first frame is a sentinel, above all others.
    uint32_t node;
    uint32_t function : 31;
    bool is_stub : 1;
  };
  struct Recent {
    uint32_t parent, function, node;
  };
  static constexpr unsigned recent_bits = 12;
  struct Stack {
    std::vector<Frame> frames;
    Address base;
  };

  static protocol::CallNode& node_at(uint32_t node) {
    return *reinterpret_cast<protocol::CallNode*>(nodes_ + (node * node_bytes_));
  }
  static uint32_t add_node(uint32_t parent, uint32_t function);
  static void map_nodes();

  static uint64_t hash(uint32_t parent, uint32_t function) {
    return (uint64_t{parent} << 32 | function) * 0x9e37'79b9'7f4a'7c15;
  }
  uint32_t child(uint32_t parent, uint32_t function) {
    Recent& recent = recent_[hash(parent, function) >> (64 - recent_bits)];
    if (recent.parent != parent || recent.function != function)
      recent = {parent, function, find_child(parent, function)};
    return recent.node;
  }
  uint32_t find_child(uint32_t parent, uint32_t function);
  uint32_t find_among_many(uint32_t parent, uint32_t function);
  void resize_slots(size_t count);
  void end_jump_chain(Address stack_pointer, uint32_t function);
  void grow();
  void switch_to(Stack stack, Address left_at);

  static inline std::byte* nodes_ = nullptr;
  static inline size_t node_bytes_ = 0;

  uint32_t root_ = protocol::no_number;
  std::vector<Frame> frames_;
  Frame* top_ = nullptr;
  Address base_ = 0;                    ///< The highest stack pointer known on this stack.
  std::map<Address, Stack> suspended_;  ///< By their innermost frames.
  std::array<Recent, 1U << recent_bits> recent_{};
  std::vector<uint32_t> slots_;  ///< A hash table of the children that are not in their parents' lists.
  size_t children_ = 0;
  unsigned slot_shift_ = 0;
};

}  // namespace whittle::engine
