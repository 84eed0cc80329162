#pragma once

// Most entry points of a piece are its blocks'. Only the runtime looks for those, and only around places where stored
// code has sent it a thread. So they go into the code index only as they may be needed.
// One that is missed costs a second translation of its block, and no more.

#include <map>
#include <vector>

#include "engine/runtime/cache/placed_piece.h"
#include "engine/runtime/memory/layout.h"

namespace whittle::engine {

class WaitingEntries {
 public:
  void add(const PlacedPiece& piece, AddressRange mapping);
  void publish_at(Address address, CodeIndex& index);
  /// Publishes all that a fragment which starts at `address` could join.
  void publish_around(Address address, CodeIndex& index);
  /// Publishes all that lie in the same page of the program.
  void publish_beside(Address address, CodeIndex& index) { publish_within(0, address, index); }
  /// For a mapping whose translations are dropped. Returns where its piece is, or none.
  CacheAddress forget(Address mapping);
  void clear() { by_mapping_.clear(); }

 private:
  struct Waiting {
    PlacedPiece piece;
    std::vector<bool> is_published;  ///< By page.
  };
  Waiting* waiting_at(Address address);
  void publish_within(uint64_t reach, Address address, CodeIndex& index);

  std::map<Address, Waiting> by_mapping_;
};

}  // namespace whittle::engine
