#pragma once

#include <cstdint>

#include "x86/cache_address.h"

namespace whittle::engine {

/// What translated code could not do for the call cache by itself. The translator writes these into the cache, as
/// constants.
struct CallEvent {
  enum class Kind : uint8_t {
    function_entered,
    stub_entered,     ///< The function is a PLT stub.
    changer_entered,  ///< It is one of Go's that goes on to another stack.
    returned,
    stack_loaded,
    changer_left,    ///< Such a function is back on its own stack, and about to leave.
    repeated,        ///< A `rep` instruction has ended. What it left of its count is in SLOT_TRACE_SPILL.
    repeated_short,  ///< The same, where it counts in ecx.
  };

  [[nodiscard]] bool enters() const { return kind <= Kind::changer_entered; }

  x86::CacheAddress resume;
  uint32_t function;        ///< If the event enters one.
  int32_t not_yet_counted;  ///< The instructions that the running total lacks.
  Kind kind;
  bool then_returns;  ///< After the stack was loaded or a changer left.
  uint16_t unused;
};

}  // namespace whittle::engine
