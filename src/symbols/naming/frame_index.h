#pragma once

#include <vector>

#include "profile/profile.h"

namespace whittle {

/// Adds frames to a table, each only once.
///
/// It is asked about every few instructions that ran. So it is a hash table in which the lines of one function have
/// neighbouring buckets, where a general one would miss the processor's cache for each.
class FrameIndex {
 public:
  /// Nothing else may add to `frames` while this is in use.
  explicit FrameIndex(std::vector<Frame>& frames) : frames_(frames) { restart(0); }

  /// Forgets the frames so far, which stay in the table, and makes room for about `expected` more.
  void restart(size_t expected);

  /// The frame's row in the table.
  Index find_or_add(const Frame& frame);

 private:
  Index& bucket_of(const Frame& frame);
  void link_all(size_t buckets);

  std::vector<Frame>& frames_;
  size_t first_ = 0;            ///< The first row that is not forgotten.
  std::vector<Index> buckets_;  ///< The newest row in each. Their number is a power of two.
  std::vector<Index> earlier_;  ///< For each row from `first_` on, the next in its bucket.
};

}  // namespace whittle
