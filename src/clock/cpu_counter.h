#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clock/clock.h"

namespace whittle::clock {

/// The CPU's own time counter: the TSC on x86-64, the generic timer on Arm.
struct CpuCounter {
  std::string name;
  bool invariant = false;            ///< The CPU promises one rate, whatever its speed and sleep state.
  bool adjustable = false;           ///< The kernel can set it, to align the cores.
  std::optional<double> stated_khz;  ///< The rate that the CPU or the hypervisor states.
  double measured_khz = 0;           ///< The rate against the kernel's raw clock.
  /// The read that waits for earlier instructions, where there is one, and then the read that does not.
  std::vector<Clock> clocks;

  /// The rate that `clocks` are scaled by: the stated one, unless the measured one belies it.
  [[nodiscard]] double khz_in_use() const;
};

/// Takes about 20 ms, to measure the rate. Nothing on a CPU with no counter that we know.
std::optional<CpuCounter> find_cpu_counter();

}  // namespace whittle::clock
