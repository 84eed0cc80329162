#pragma once

#include <array>

#include "base/address.h"
#include "engine/models/flat_map.h"
#include "engine/translate/flavour.h"

namespace whittle::engine {

/// How often code must have run for the second tier to spend time on it. Translating an instruction again costs about
/// as much as twenty thousand runs of it save, and what has been hot so far is expected to run several times as long.
struct Thresholds {
  explicit Thresholds(const Flavour& flavour);

  /// Runs of a block that start a translation. That takes about as long as it then saves in as many more.
  float hot = 20'000;
  float warm = 4;  ///< Passages of an edge for which that goes on along it.
  float calls_for_each_inlined_instruction = 120;
  /// By this `hot` rises with all that is translated. A program with much lukewarm code is slow for other reasons.
  float rise_for_each_instruction = 8;
  /// A unit is made anew once its unforeseen edges have been taken this often. Each time costs some dozens of cycles.
  float exits_for_each_instruction = 50;
  uint32_t samples = 8;  ///< Of an indirect branch, before its target is guessed.
};

/// What the counters and the samples have shown of the program, by address. It decides only what is translated and how
/// it is arranged, so no count depends on it, and it may be inexact or out of date.
class HotProfile {
 public:
  struct Ending {
    float runs = 0;
    float falls = 0;  ///< The times that it went on to the next instruction.

    [[nodiscard]] float takes() const { return runs - falls; }
  };
  struct Target {
    Address address{};
    float share = 0;
  };

  explicit HotProfile(const Flavour& flavour)
      : thresholds(flavour), makes_counts_up_(!flavour.uses(protocol::Optimisation::profiled_tiering)) {}

  // A block or a branch is known by its end, since fragments may start one in different places.
  void add_passages(Address end, int64_t runs, int64_t falls);
  void add_sample(uint32_t end, uint32_t target);
  Ending ending_at(Address end);
  /// The commonest first. A share of 0 stands for none.
  std::array<Target, 2> usual_targets(Address end);

  Thresholds thresholds;

 private:
  struct Site {
    uint32_t samples = 0;
    std::array<uint32_t, 2> targets{};
    std::array<uint32_t, 2> hits{};
  };

  const bool makes_counts_up_;
  models::FlatMap<Ending> endings_;
  models::FlatMap<Site> sites_;
  models::FlatMap<uint32_t> hits_;  ///< By site and target.
};

}  // namespace whittle::engine
