#include "clock/cpu_counter.h"

#include <chrono>
#include <cmath>
#include <thread>

#include "clock/affinity.h"
#include "clock/clock_sample.h"
#include "clock/host_counter.h"
#include "clock/system_clocks.h"

namespace whittle::clock {
namespace {

double measure_khz(const Clock& clock) {
  // The kernel's clock may be coarse, and is then exact only at the moment when it moves.
  const auto read_as_reference_moves = [&] {
    const int64_t before = kernel_time_ns();
    while (kernel_time_ns() == before) {
    }
    return take_dated_reading(clock, kernel_time_ns);
  };
  const DatedReading first = read_as_reference_moves();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const DatedReading second = read_as_reference_moves();
  return 1e6 * static_cast<double>(second.reading - first.reading) /
         static_cast<double>(second.reference_ns - first.reference_ns);
}

}  // namespace

double CpuCounter::khz_in_use() const {
  return stated_khz && std::abs(*stated_khz / measured_khz - 1) < 0.01 ? *stated_khz : measured_khz;
}

std::optional<CpuCounter> find_cpu_counter() {
  std::optional<CpuCounter> counter = describe_host_counter();
  if (!counter) return std::nullopt;
  {
    const PinnedToCpu pin;  // The cores' counters may disagree.
    counter->measured_khz = measure_khz(counter->clocks.front());
  }
  if (counter->measured_khz <= 0) return std::nullopt;
  for (Clock& clock : counter->clocks) {
    clock.ns_per_unit = 1e6 / counter->khz_in_use();
    clock.claimed_step_ns = clock.ns_per_unit;
  }
  return counter;
}

}  // namespace whittle::clock
