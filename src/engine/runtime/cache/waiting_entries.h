#pragma once

// Most entry points of a piece are its blocks'. Only the runtime looks for those, and only around places where stored
// code has sent it a thread. So they go into the code index a page of the program at a time, as they may be needed.
// One that is missed costs a second translation of its block, and no more.

#include <map>
#include <vector>

#include "engine/runtime/cache/placed_piece.h"
#include "engine/runtime/memory/layout.h"

namespace whittle::engine {

class WaitingEntries {
 public:
  void add(const PlacedPiece& piece, AddressRange mapping);
  /// Publishes those within `distance` bytes of `address`, in the same mapping.
  void publish_around(Address address, uint64_t distance, CodeIndex& index);
  /// For a mapping whose translations are dropped. Returns where its piece is, or none.
  CacheAddress forget(Address mapping);
  void clear() { by_mapping_.clear(); }

 private:
  struct Waiting {
    PlacedPiece piece;
    std::vector<bool> is_published;  ///< By page.
  };
  std::map<Address, Waiting> by_mapping_;
};

}  // namespace whittle::engine
