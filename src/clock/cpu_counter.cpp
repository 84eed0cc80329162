#include "clock/cpu_counter.h"

#include <chrono>
#include <cmath>
#include <thread>

#include "clock/affinity.h"
#include "clock/clock_sample.h"
#include "clock/system_clocks.h"
#include "x86/time_stamp_counter.h"

namespace whittle::clock {
namespace {

Clock counter_clock(const char* name, bool ordered) {
  // An unordered read can overtake the load of another core's reading, and so seem to precede it.
  return {.name = name, .kind = ClockKind::counter, .test_across_cores = ordered};
}

#if defined(__aarch64__)

std::optional<CpuCounter> describe_counter() {
  uint64_t hertz = 0;
  asm volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
  CpuCounter counter{.name = "generic timer", .invariant = true, .stated_khz = static_cast<double>(hertz) / 1e3};
  counter.clocks.push_back(with_reader(counter_clock("cntvct", true), [] {
    int64_t ticks = 0;
    asm volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks)::"memory");
    return ticks;
  }));
  return counter;
}

#else

std::optional<CpuCounter> describe_counter() {
  const std::optional<x86::TimeStampCounter> found = x86::find_time_stamp_counter();
  if (!found) return std::nullopt;
  CpuCounter counter{.name = x86::TimeStampCounter::name,
                     .invariant = found->invariant,
                     .adjustable = found->adjustable,
                     .stated_khz = found->stated_khz};
  x86::for_each_way_to_read(*found, [&](const char* name, bool ordered, auto read) {
    counter.clocks.push_back(with_reader(counter_clock(name, ordered), read));
  });
  return counter;
}

#endif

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
  std::optional<CpuCounter> counter = describe_counter();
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
