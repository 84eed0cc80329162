#pragma once

// A forward jump is emitted before its target, so whether two bytes will do must be known in advance. This bounds the
// size of each block. Where it has no bound for a block, the jumps across that block are long.

#include <optional>
#include <vector>

#include "engine/translate/sequences.h"

namespace whittle::engine {

class JumpPlan {
 public:
  explicit JumpPlan(const Fragment& fragment) : fragment_(fragment), sizes_(fragment.options) {}

  /// For when the options have changed.
  void measure_sequences() { sizes_ = SequenceSizes(fragment_.options); }

  /// `blocks_are_plain` is false where instruments add code of their own, whose size is not known here.
  void make(bool blocks_are_plain);
  /// For a jump at the end of `from` to the later block `to`.
  [[nodiscard]] bool can_be_short(const Block& from, bool is_conditional, uint16_t to) const;

  /// The most bytes that a block's code takes, where it is plain.
  [[nodiscard]] std::optional<uint32_t> size_bound(const Block& block) const;

 private:
  [[nodiscard]] uint32_t counter_bound(const Counter& counter) const;
  [[nodiscard]] std::optional<uint32_t> edge_bound(const Edge& edge) const;
  [[nodiscard]] std::optional<uint32_t> ending_bound(const Block& block) const;

  const Fragment& fragment_;
  SequenceSizes sizes_;
  std::vector<uint32_t> end_bounds_;  ///< For each block, the sum of the bounds up to and including its own.
};

}  // namespace whittle::engine
