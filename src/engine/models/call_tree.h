#pragma once

// One thread's call paths. A shadow stack follows the real one by stack pointer, so it needs no pairing of calls with
// returns: a frame ends when the stack pointer has passed it, however it got there.
//
//   - A jump to a function's start is a call from the function that jumps, unless the target is already in the same
//     chain of jumps.
//   - A PLT stub is a function, and what it jumps to is called by the stub's caller.
//   - A stack that the thread leaves is put aside, and taken up again when the stack pointer comes back to it. In Go
//     the runtime says when; see goroutine_paths.cpp.
//
// Paths are told apart by function, since by call site a function that calls itself twice would need a node for each
// call. A node's other sites get their inclusive cost instead, as the difference between running sums. Only a call into
// another object has a node for each site, so that what a library calls back is known by the line that led there.

#include <map>
#include <span>
#include <vector>

#include "engine/protocol/arena.h"

namespace whittle::models {

/// The memory in which all threads of an address space keep their nodes.
struct CallNodeStore {
  std::byte* bytes;
  size_t node_bytes;
  std::atomic<uint32_t>* count;
  uint32_t capacity;
  void (*on_full)();        ///< Must not return.
  const uint32_t* objects;  ///< For each place, the object that it is in.

  [[nodiscard]] size_t events() const { return (node_bytes - sizeof(protocol::CallNode)) / sizeof(int64_t); }
  [[nodiscard]] protocol::CallNode& operator[](uint32_t node) const {
    return *reinterpret_cast<protocol::CallNode*>(bytes + (node * node_bytes));
  }
  /// One for each recorded event.
  [[nodiscard]] int64_t* costs(uint32_t node) const { return reinterpret_cast<int64_t*>(&(*this)[node] + 1); }

  /// The calls and costs of every node. Every tree must be settled for these two.
  void save_costs(std::vector<int64_t>& saved) const;
  /// Nodes that are newer than `saved` keep their paths, with no calls or costs.
  void restore_costs(std::span<const int64_t> saved) const;
};

struct Call {
  Address stack_pointer;  ///< At the function's entry.
  uint32_t function;
  uint32_t site = 0;
  bool is_plt_stub = false;
};

/// The calls that are open, as far as a new node depends on them.
class OpenPath {
 public:
  /// How many frames lie within the innermost that runs `function`; `most` if there is none with fewer.
  [[nodiscard]] virtual size_t frames_since(uint32_t function, size_t most) const = 0;

 protected:
  ~OpenPath() = default;
};

class CallTree final : public OpenPath {
 public:
  struct Callee {
    uint32_t node;
    uint32_t other_calls = protocol::no_number;  ///< Unless the call came from the node's own site.
    uint32_t cycle_length = 0;
  };
  struct ChildKey {
    uint32_t parent, function, site;

    bool operator==(const ChildKey&) const = default;
    [[nodiscard]] uint64_t hash() const {
      return ((uint64_t{parent} << 32 | function) + (uint64_t{site} << 16)) * 0x9e37'79b9'7f4a'7c15;
    }
  };

  explicit CallTree(const CallNodeStore& nodes);

  /// Makes the tree ready for another thread: it keeps its nodes, but no path is open.
  void close_all_frames();
  /// Goes on in an empty store, in which it opens the present path again without counting any call.
  void move_to(const CallNodeStore& nodes);
  /// The same in the store that it has, so that it shares no node with what went before. Returns the root.
  uint32_t move_to_new_root() {
    move_to(nodes_);
    return root_;
  }

  /// This runs for every call. A struct that is written in parts and then copied whole stalls the processor, and that
  /// would double the time of `--calls`; so all of it stays in registers.
  [[gnu::always_inline]] void enter(const Call& call, bool counted) {
    const auto [stack_pointer, function, called_from, is_plt_stub] = call;
    leave(stack_pointer - 1);
    const uint32_t site =
        top_->stack_pointer == stack_pointer ? shorten_jump_chain(stack_pointer, function, called_from) : called_from;
    const Callee& callee = recent_callee(top_->callee.node, function, site);
    count_call(callee, counted ? 1 : 0);
    push({stack_pointer, function, site, is_plt_stub}, callee);
  }
  [[nodiscard]] bool is_innermost(Address stack_pointer, uint32_t function) const {
    return top_->stack_pointer == stack_pointer && top_->function == function;
  }
  /// The innermost function is about to be entered again, by the same call.
  void take_back_call() { count_call(top_->callee, -1); }
  /// The thread is about to return, with its return address at `stack_pointer`.
  void leave(Address stack_pointer) {
    while (top_->stack_pointer <= stack_pointer) pop();
  }
  /// The stack pointer was set from elsewhere: by `longjmp`, an exception, or a switch to another stack.
  void load_stack_pointer(Address stack_pointer);
  /// A handler starts on its own stack, but is called by the function that it interrupts.
  void enter_signal_stack(Address stack_pointer);

  /// Adds to the open path's cost.
  void charge(Event event, int64_t cost) { charge_callee(top_->callee.node, event, cost); }
  /// Brings up to date the inclusive costs of calls that have not returned.
  void settle();

  /// The site of the innermost call, if that was a jump from a function that was entered at `stack_pointer`; else 0.
  [[nodiscard]] uint32_t tail_call_site(Address stack_pointer) const;
  /// Makes the functions that jumped to the innermost one outlast its return, so that they can still be charged. They
  /// end with `leave(stack_pointer + 1)`.
  void keep_tail_callers(Address stack_pointer);

  /// Fills `sites`, as far as they go, with the calls that led to the one made at `stack_pointer`. Each comes
  /// once, or a recursive program would have another list for each call.
  void list_call_sites(Address stack_pointer, std::span<uint32_t> sites) const;

  /// These two go around a call of a function of Go's runtime that calls others on another stack.
  void enter_stack_changer(const Call& call, bool counted);
  void leave_stack_changer(Address stack_pointer);

  /// The open calls of a goroutine that is not running. A new one has none.
  class Path;
  /// The thread goes on from the root.
  Path set_path_aside();
  /// Ends the open path. The other may come from any thread's tree.
  void take_path_up(Path path);
  /// Ends the calls that a goroutine has unwound, even those that went by way of C.
  void unwind_goroutine(Address stack_bottom, Address stack_pointer);

  // ---- For a CallCache, which has the inner frames of the open path ----

  [[nodiscard]] uint32_t top_node() const { return top_->callee.node; }
  [[nodiscard]] Address top_stack_pointer() const { return top_->stack_pointer; }
  [[nodiscard]] size_t frames_since(uint32_t function, size_t most) const override;
  /// For a function that is about to be entered: `other_calls` of the call that its outer run has made, or no_number.
  [[nodiscard]] uint32_t outer_other_calls(uint32_t cycle_length) const {
    return cycle_length > depth() ? protocol::no_number : (top_ + 1 - cycle_length)->callee.other_calls;
  }

  /// These two add any node that is missing.
  Callee find_callee(const ChildKey& call, const OpenPath& path);
  uint32_t inner_runs_of(uint32_t other_calls);

  /// Opens a frame, and counts no call.
  [[gnu::always_inline]] void push(const Call& call, const Callee& callee) {
    const uint32_t outer = callee.cycle_length == 0 ? protocol::no_number : outer_other_calls(callee.cycle_length);
    if (top_ + 1 == frames_.data() + frames_.size()) grow();
    Frame& frame = *++top_;
    frame.stack_pointer = call.stack_pointer;
    frame.callee = callee;
    frame.function = call.function;
    frame.site = call.site;
    frame.is_plt_stub = call.is_plt_stub;
    frame.open_sums = 0;
    if (callee.other_calls != protocol::no_number) start_sum(callee.other_calls);
    if (outer != protocol::no_number) start_sum(inner_runs_of(outer));
  }
  void count_call(const Callee& callee, int64_t calls) {
    nodes_[callee.node].calls += calls;
    if (callee.other_calls != protocol::no_number) nodes_[callee.other_calls].calls += calls;
  }
  /// Adds to the cost of a node on the open path, or beyond its end, and to that of the open calls.
  void charge_callee(uint32_t node, Event event, int64_t cost) {
    add_cost(node, event, cost);
    sums_[index(event)] += cost;
  }
  /// Adds to that node alone.
  void add_cost(uint32_t node, Event event, int64_t cost) const { nodes_.costs(node)[index(event)] += cost; }

 private:
  static constexpr Address above_all{UINT64_MAX};
  static constexpr size_t first_frames = 16;

  struct Frame {
    Address stack_pointer;  ///< At the function's entry. A stack's first frame is a sentinel, above all others.
    Callee callee;
    uint32_t function;
    uint32_t site;
    bool is_plt_stub;
    uint8_t open_sums = 0;  ///< Its entries in `OpenCalls`.
  };
  /// For each node that is taking an open call's inclusive cost: its number, and the sums as far as it has been given
  /// them.
  using OpenCalls = std::vector<int64_t>;
  struct Pin {
    size_t depth;
    Address stack_pointer;  ///< The frame's real one.
  };
  struct Stack {
    std::vector<Frame> frames;
    Address highest;  ///< The highest stack pointer that is known to be on it.
    OpenCalls open_calls;
    bool is_interrupted = false;  ///< By a handler, whose cost is part of its calls'.
    std::vector<Pin> pins;
    bool is_in_go = false;
  };
  using SuspendedStacks = std::map<Address, Stack>;
  struct RecentCall {
    ChildKey key;
    Callee callee;
  };
  static constexpr unsigned recent_bits = 12;

  [[gnu::always_inline]] const Callee& recent_callee(uint32_t parent, uint32_t function, uint32_t site) {
    RecentCall& recent = recent_[ChildKey{parent, function, site}.hash() >> (64 - recent_bits)];
    if (recent.key.parent != parent || recent.key.function != function || recent.key.site != site) {
      remember_call(recent, parent, function, site);
    }
    return recent.callee;
  }
  void remember_call(RecentCall& recent, uint32_t parent, uint32_t function, uint32_t site);
  void pop() {
    if (top_->open_sums != 0) end_sums();
    --top_;
  }

  [[nodiscard]] ChildKey key_of(uint32_t node) const;
  [[nodiscard]] bool needs_own_node(const ChildKey& call, const OpenPath& path) const;
  uint32_t add_node(const ChildKey& key, uint32_t call_site, const OpenPath& path);
  uint32_t find_child(const ChildKey& key, uint32_t call_site, const OpenPath& path);
  uint32_t find_among_many(const ChildKey& key, uint32_t call_site, const OpenPath& path);
  void resize_overflow(size_t size);
  void plant_root();

  void start_sum(uint32_t node);
  void end_sums();
  void restart_sums();
  void settle(std::span<int64_t> open_calls) const;

  uint32_t shorten_jump_chain(Address stack_pointer, uint32_t function, uint32_t site);
  void grow();
  SuspendedStacks::iterator suspended_stack_at(Address stack_pointer, Address innermost, bool is_within_present);
  void switch_to(Stack stack, Address left_at, bool interrupts = false);

  [[nodiscard]] size_t depth() const { return top_ - frames_.data(); }
  [[nodiscard]] Address innermost_stack_pointer() const;
  void pin();
  void unpin();
  void start_empty_path();
  /// Counts no call. `frames` start with their sentinel.
  void open_again(std::span<const Frame> frames, std::span<const Pin> pins);

  CallNodeStore nodes_;
  uint32_t root_ = protocol::no_number;

  std::vector<Frame> frames_;
  Frame* top_ = nullptr;
  Address highest_ = Address::null;
  OpenCalls open_calls_;
  protocol::Totals sums_{};    ///< All that has been charged.
  SuspendedStacks suspended_;  ///< By the stack pointers of their innermost frames.
  std::vector<Pin> pins_;
  bool is_in_go_ = false;
  std::vector<Frame> spare_frames_;

  std::array<RecentCall, 1U << recent_bits> recent_{};
  std::vector<uint32_t> overflow_;  ///< A hash table of the children for which their parents' lists had no room.
  size_t overflow_count_ = 0;
  unsigned overflow_shift_ = 0;
};

class CallTree::Path {
 public:
  void move_stack(Address old_bottom, Address old_top, Address new_top);

 private:
  friend CallTree;

  std::vector<Frame> frames_;
  size_t depth_ = 0;
  OpenCalls open_calls_;
  std::vector<Pin> pins_;
  uint32_t root_ = protocol::no_number;  ///< Of the tree whose nodes the frames have.
  bool is_in_go_ = true;
};

}  // namespace whittle::models
