#pragma once

#include <cstdint>

namespace whittle::engine {

/// When a timer is due on the virtual clock.
struct VirtualTimer {
  int clock = 0;
  bool is_armed = false;
  int64_t deadline = 0;
  int64_t interval = 0;
  int64_t unread_expiries = 0;  ///< Of a timer's descriptor, where tasks take turns.
  /// There too: if not 0, the timer has moved to this place in the arena, counted from 1.
  uint32_t shared_place = 0;
};

}  // namespace whittle::engine
