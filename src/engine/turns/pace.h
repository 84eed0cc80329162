#pragma once

// How work becomes time in a run that takes turns. The clock ignores instructions, so that a small edit to the program
// leaves the schedule as it was.

#include "engine/protocol/settings.h"

namespace whittle::turns {

constexpr int64_t call_nanoseconds = 1'000;
constexpr int64_t pause_nanoseconds = 50;
constexpr int64_t grain_nanoseconds = 1'000'000;
/// A task that spins gives up its turn after so many `pause` instructions, or so many calls that found nothing.
constexpr unsigned most_idle_rounds = 16;

struct Pace {
  int64_t grain_ticks;
  int64_t turn_nanoseconds;
  bool runs_woken_first;

  /// Each seed but 0 moves the grain by up to 1%, as an edit to every loop might.
  static constexpr Pace of(const protocol::Settings& settings) {
    const bool is_eager = settings.schedule == protocol::Schedule::eager;
    const int64_t grain = is_eager ? 1'000'000 : 100'000;
    constexpr uint64_t stride = 1237;
    const auto shift = static_cast<int64_t>(((settings.seed % 2001 * stride) + 1000) % 2001) - 1000;
    return {grain + (grain / 100'000 * shift), (is_eager ? 200 : 50) * grain_nanoseconds, is_eager};
  }
};

}  // namespace whittle::turns
