#pragma once

#include <optional>

namespace whittle::stopwatch {

/// What one run cost, with the descendants that it waited for. Plain data, since it crosses a socket.
struct Usage {
  double wall_seconds = 0;
  double user_seconds = 0;
  double system_seconds = 0;
  double peak_memory_bytes = 0;  ///< The resident memory of the largest single process.
  double minor_faults = 0;
  double major_faults = 0;
  double voluntary_switches = 0;
  double involuntary_switches = 0;
  double storage_read_bytes = 0;
  double storage_written_bytes = 0;
  // These count read, write and their kin, cached or not. They are absent where the kernel keeps no such account.
  std::optional<double> read_bytes;
  std::optional<double> written_bytes;
  // These count user mode only. They are absent without hardware counters.
  std::optional<double> cycles;
  std::optional<double> instructions;
  std::optional<double> cache_misses;
  std::optional<double> branch_misses;

  [[nodiscard]] double cpu_seconds() const { return user_seconds + system_seconds; }
};

}  // namespace whittle::stopwatch
