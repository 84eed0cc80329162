#pragma once

// The runtime's side of what call_cache_layout.h describes: it fills the cache, deals with misses, and hands the sums
// to the CallTree. The tree ends up just as if it had been told of every call and return.
//
// The outer part of the open path is in the tree's frames, and the inner part in the cache's:
//
//   frames   [0] guard     its stack pointer is 0, so every event misses while it is the top
//            [1] base      a copy of the tree's innermost frame, which only the tree can end
//            [2]...        open cached calls
//
// All instructions are first charged to the tree's innermost frame. A cached call is a correction to that: *folding* it
// moves its inclusive cost from its caller's node to its own. Whatever is unusual *hands over* the open cached calls to
// the tree, which then deals with it.
//
// What a PLT stub jumps to takes the stub's place in a path. In the cache the stub's frame stays below it, *hidden*, so
// that translated code only ever pushes at a function's start. Folding takes the callee's cost off the stub.

#include "engine/models/call_cache_layout.h"
#include "engine/models/call_tree.h"
#include "engine/models/model_memory.h"

namespace whittle::models {

class CallCache final : OpenPath {
 public:
  /// What translated code keeps in its slots.
  struct Handles {
    CachedFrame* top;
    uint32_t* guess;
    CachedCall* calls;
    CachedCall* const* table;
    uint32_t table_mask;
  };
  static constexpr uint32_t usual_capacity = 1U << 15;

  CallCache(CallTree& tree, ModelMemory& memory, uint32_t capacity = usual_capacity);

  /// Comes before any of the following. `is_counted` may change only while all is handed over.
  void resume(CachedFrame* top, uint32_t* guess, uint64_t running_total, bool is_counted) {
    top_ = top;
    guess_ = guess;
    now_ = running_total;
    is_counted_ = is_counted;
  }
  /// Translated code needs these afterwards.
  [[nodiscard]] Handles handles() const { return {top_, guess_, calls_, table_, table_mask_}; }

  // These do what the tree's functions of the same names do.
  void enter(const Call& call);
  void leave(Address stack_pointer);
  void load_stack_pointer(Address stack_pointer);
  /// For any event but instructions.
  void charge(Event event, int64_t cost);

  /// Returns the tree, with the whole open path in its frames. Its nodes still lack what has not been folded.
  CallTree& hand_over();
  /// Spares the next event a miss, once the tree has been used.
  void take_base();
  /// Hands over, and brings the nodes up to date. Returns how many cached calls have been used since the last time.
  uint32_t fold_all();
  /// Drops every cached call without folding it, for a tree that starts again with this running total.
  void start_again(uint64_t running_total);

 private:
  /// The part of a cached call that is needed only to fill or fold it.
  struct Origin {
    uint32_t site;
    uint32_t node;
    uint32_t inner_runs;         ///< Of the node `outer_other_calls`, or no_number.
    uint32_t payer;              ///< The node that has its cost until it is folded.
    uint32_t stubs_other_calls;  ///< Where the payer is a hidden stub: this has that cost too.
  };

  [[nodiscard]] CachedFrame* base() const { return frames_ + 1; }
  [[nodiscard]] Origin& origin_of(const CachedCall& call) const { return origins_[&call - calls_]; }
  /// Calls `visit` with each open cached call that is not hidden, from the innermost, until that returns true.
  /// `next_entry` is the stack pointer of a function that is about to be entered.
  template <typename Visitor>
  bool visit_path(Address next_entry, Visitor visit) const;
  [[nodiscard]] size_t frames_since(uint32_t function, size_t most) const override;
  [[nodiscard]] uint32_t outer_other_calls(uint32_t cycle_length) const;

  [[nodiscard]] bool is_in_trees_chain(Address stack_pointer) const;
  uint32_t shorten_jump_chain(const Call& call);
  CachedCall& find(const Call& call);
  CachedCall& add(uint64_t key, const Call& call);
  CachedCall& add_copy(const CachedCall& original);
  void set_outer_other_calls(CachedCall& call, uint32_t other_calls);
  void open(CachedCall& call, Address stack_pointer);
  void close_top();
  [[nodiscard]] CallTree::Callee callee_of(const CachedCall& call) const {
    return {origin_of(call).node, call.other_calls, call.cycle_length};
  }

  CachedCall*& bucket_of(uint64_t key, uint32_t function) {
    return table_[CachedCall::hash_of(key, function) & table_mask_];
  }
  [[nodiscard]] uint32_t bucket_count() const { return table_mask_ + 1; }
  void put_first(CachedCall& call);
  void resize_table(uint32_t size);
  void grow_table();
  void empty(uint32_t buckets);

  void fold_calls(CachedCall& call);
  /// False if there was nothing to fold.
  bool fold(CachedCall& call);
  void fold_if_due();

  CallTree& tree_;
  const uint32_t capacity_;
  CachedCall* const calls_;  ///< The first is in every empty bucket, and the second is the base's.
  Origin* const origins_;
  CachedFrame* const frames_;  ///< A cached call is open at most once, so these cannot run out.
  CachedCall** const table_;
  uint32_t table_mask_ = 0;
  uint32_t used_ = 0;
  uint32_t collisions_ = 0;  ///< Searches that found another key first, since the table was last resized.

  CachedFrame* top_ = nullptr;
  uint32_t* guess_ = nullptr;
  Address entering_ = Address::null;  ///< The stack pointer of the call that is being looked up.
  bool is_counted_ = false;
  uint64_t now_ = 0;      ///< The running total.
  uint64_t charged_ = 0;  ///< The part of the running total that the tree has.
  uint64_t started_at_ = 0;
  uint64_t fold_due_at_ = 0;
};

}  // namespace whittle::models
