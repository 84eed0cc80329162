#pragma once

// The free ranges of an address space. A search for room takes logarithmic time however many gaps are too small,
// because each node knows the most room that its subtree has. The tree is a treap: sorted by address, and kept shallow
// by priorities that look random.

#include <memory>
#include <optional>

#include "base/address.h"

namespace whittle::engine {

class GapTree {
 public:
  /// What a mapping needs, and the range in which it may lie.
  struct Wish {
    uint64_t size;
    uint64_t alignment;
    Address floor;
    Address ceiling;
  };

  /// All addresses below `end` start free.
  explicit GapTree(Address end);
  ~GapTree();
  GapTree(const GapTree&) = delete;
  GapTree& operator=(const GapTree&) = delete;

  void take(Address begin, Address end) { mark(begin, end, false); }
  void release(Address begin, Address end) { mark(begin, end, true); }

  [[nodiscard]] std::optional<Address> lowest_place(const Wish& wish) const;
  [[nodiscard]] std::optional<Address> highest_place(const Wish& wish) const;

 private:
  struct Gap;
  using Tree = std::unique_ptr<Gap>;

  void mark(Address begin, Address end, bool is_free);
  [[nodiscard]] const Gap* gap_holding(Address address) const;

  Tree root_;
};

}  // namespace whittle::engine
