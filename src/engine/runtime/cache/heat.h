#pragma once

// Reads a bank's counters as a profile, for the second tier. This solves the same flow graphs as the launcher does, but
// only where much has happened since the last reading. What lukewarm fragments pass into hot ones is then missing,
// which does no harm: no count depends on the result.

#include "engine/flow/flow_solver.h"
#include "engine/runtime/cache/fragment_map.h"
#include "engine/runtime/cache/second_tier.h"

namespace whittle::engine {

struct BankView {
  uint32_t number;
  std::span<const int64_t> counters;
};

class Heat {
 public:
  Heat(SecondTier& tier, const FragmentMap& fragments, BankView bank);

  /// The pieces whose blocks `read` could use, and for which the launcher has yet to be asked.
  [[nodiscard]] std::vector<protocol::PieceExtent> busy_pieces() const;

  /// Adds to the profile, and retires the units that leak. Returns the starts of the hot blocks that have no place in
  /// a unit, in order.
  std::vector<Address> read();

 private:
  [[nodiscard]] int64_t gain(uint32_t counter) const { return counters_[counter] - tier_.counters_read[counter]; }
  [[nodiscard]] bool has_gained(uint32_t first, uint32_t count, float least) const;
  void retire_leaking_units();
  void read_piece(const PlacedPiece& piece);
  /// The fragment's edges number blocks from `origin`.
  void read_fragment(const PlacedFragment& fragment, uint32_t origin);

  SecondTier& tier_;
  const Thresholds& thresholds_ = tier_.profile.thresholds;
  const FragmentMap& fragments_;
  std::span<const int64_t> counters_;

  flow::FlowSolver solver_;
  std::span<flow::FlowSolver::ExtraFlow> extra_flow_;
  std::multimap<uint32_t, const protocol::EarlyExitRecord*> exits_;  ///< By block; those that have gained.
  std::vector<int64_t> gains_;
  std::vector<Address> seeds_;
};

}  // namespace whittle::engine
