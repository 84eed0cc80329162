#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "clock/differences.h"

namespace whittle::clock {

enum class ClockKind {
  steady,    ///< Meant never to jump.
  calendar,  ///< An administrator or a time daemon may set it.
  cpu_time,
  counter,  ///< A register of the CPU, read without the kernel.
};

/// Something that tells the time, in units of its own.
struct Clock {
  std::string name;
  ClockKind kind = ClockKind::steady;
  double ns_per_unit = 1;
  std::optional<double> claimed_step_ns;
  bool test_across_cores = false;
  std::function<int64_t()> read;
  /// Reads `count` times after the reading `previous`, tallies the differences and returns the last reading.
  std::function<int64_t(int64_t previous, size_t count, DifferenceTally&)> read_many;
};

/// Gives `clock` its two ways of reading. The loop is compiled with `read` inside it, so it costs what a program's
/// own would. With a `grain`, readings are cut to multiples of it, and differences are counted in grains.
template <int64_t grain = 1, typename Read>
Clock with_reader(Clock clock, Read read) {
  clock.read = read;
  clock.read_many = [read](int64_t previous, size_t count, DifferenceTally& tally) {
    for (; count > 0; --count) {
      const int64_t now = read();
      if (now < previous) [[unlikely]] {
        tally.add_step_back(previous - now);
      } else {
        tally.add(now / grain - previous / grain);
      }
      previous = now;
    }
    return previous;
  };
  return clock;
}

/// The time in nanoseconds by which clocks are measured.
using ReferenceClock = std::function<int64_t()>;

}  // namespace whittle::clock
