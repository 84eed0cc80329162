#pragma once

// The floating-point and vector registers, in the form that they have in a signal frame.

#include "engine/runtime/system/registers.h"

namespace whittle::engine {

struct alignas(64) VectorState {
  /// Room for AVX-512 on every host, so that a handler's stack is at the same address on all of them.
  std::array<uint8_t, 2752> bytes{};

  /// Takes the thread's state, and leaves it the initial one that a handler starts with.
  void take_from(Registers& registers);
  void give_to(Registers& registers);
  /// Gives the thread the initial state, as at the start of a program.
  static void reset(Registers& registers);
};

}  // namespace whittle::engine
