#pragma once

#include "engine/translate/fragment.h"

namespace whittle::engine {

struct Body;

/// Where a call or an indirect jump is expected to go.
struct Way {
  Address target{};
  float share = 0;
  bool is_bet = false;
  const Body* inlined = nullptr;
};

/// Code that has been chosen for the second tier, before it is copied into a fragment: either all that the fragment is
/// made for, or a function that may be inlined many times. Its instructions' offsets are their addresses.
struct Body {
  struct Stretch {
    Address start;
    Address end;
    uint32_t first;  ///< In `instructions`.
    uint16_t count;
    float runs;                 ///< In a function to be inlined: for each call.
    std::array<Way, 2> ways{};  ///< A share of 0 stands for none.
    Checkpoint checkpoint;      ///< Of the return address, which is yet to be filled in.
  };

  /// Null where none starts there.
  [[nodiscard]] const Stretch* stretch_at(Address start) const {
    const auto found = std::ranges::lower_bound(stretches, start, {}, &Stretch::start);
    return found != stretches.end() && found->start == start ? &*found : nullptr;
  }
  [[nodiscard]] std::span<const Instruction> code(const Stretch& stretch) const {
    return std::span(instructions).subspan(stretch.first, stretch.count);
  }

  std::vector<Instruction> instructions;
  std::vector<Stretch> stretches;  ///< In order of address.

  // Of a function to be inlined.
  Address entry{};
  size_t size = 0;       ///< In instructions, with those of the functions that are inlined in it.
  float returns = 0;     ///< The share of calls that stay within it.
  bool is_stub = false;  ///< It does nothing but jump to a function that is not inlined, which is then called instead.
  /// Its caller may take it for granted that its own return address is untouched, and that the stack is as it was.
  bool is_harmless = false;
  bool keeps_stack_pointer = false;
};

}  // namespace whittle::engine
