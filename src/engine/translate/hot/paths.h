#pragma once

#include <deque>
#include <map>

#include "engine/translate/hot/body.h"
#include "engine/translate/hot/profile.h"

namespace whittle::engine {

/// Chooses the code for the second tier, by following the profile through the program.
///
/// Anything unusual is left to the first tier: instructions that the runtime serves, switches of the stack, and
/// functions that the runtime watches. Hot code reaches those by ordinary jumps.
class Paths {
 public:
  /// The fragment must have been started for the second tier. Only its decoder and options are used.
  Paths(Fragment& fragment, ProgramView& program, HotProfile& profile)
      : fragment_(fragment), program_(program), profile_(profile) {}

  /// Takes seeds from the front until it has about `instructions`, and all that is warm from those on. Calls are not
  /// followed. The result is empty if no seed is fit.
  Body grow(std::span<const Address>& seeds, size_t instructions);

 private:
  /// The instructions from one address up to the first transfer, or up to something that is left to the first tier.
  struct Run {
    uint32_t first = 0;  ///< In `decoded_`.
    uint32_t count = 0;
    Address end{};
  };
  /// How much of the flow comes to each address.
  using Arrivals = std::map<Address, float>;

  Run run_at(Address start);
  [[nodiscard]] bool may_loop_to_hook(const CodeView& code, const Instruction& branch) const;
  [[nodiscard]] Instruction last(Run run) const { return decoded_[run.first + run.count - 1]; }

  std::array<Way, 2> guesses(const Instruction& branch);
  std::array<Way, 2> ways_of(const Instruction& transfer, float runs, bool is_inlined);
  template <typename Visitor>
  void for_each_successor(Run run, float runs, bool is_inlined, Visitor visit);

  const Body* callee_at(Address entry);
  const Body* stub_at(Address entry);
  std::optional<Arrivals> follow_call(Address entry, float& returns);
  Body cut(const Arrivals& starts, bool is_inlined);

  Fragment& fragment_;
  ProgramView& program_;
  HotProfile& profile_;
  std::vector<Instruction> decoded_;
  models::FlatMap<Run> runs_;
  std::deque<Body> bodies_;
  models::FlatMap<const Body*> callees_;  ///< Null for one that cannot be inlined.
  unsigned depth_ = 0;
};

}  // namespace whittle::engine
