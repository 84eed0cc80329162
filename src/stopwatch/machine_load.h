#pragma once

#include <chrono>
#include <optional>

namespace whittle::stopwatch {

struct OtherLoad {
  double busy_cpus = 0;  ///< How many CPUs other programs kept busy, or the hypervisor took, on average.
  int cpus = 1;
};

/// Watches what the rest of the machine does, from its construction on.
class LoadWatch {
 public:
  LoadWatch();
  [[nodiscard]] double elapsed_seconds() const;
  /// Nothing where /proc/stat is hidden, or the time was too short for its ticks to tell.
  [[nodiscard]] std::optional<OtherLoad> other_load(double own_cpu_seconds) const;

 private:
  std::optional<double> busy_seconds_at_start_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace whittle::stopwatch
