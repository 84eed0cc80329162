#include "clock/host_counter.h"

#include "x86/time_stamp_counter.h"

namespace whittle::clock {
namespace {

Clock counter_clock(const char* name, bool ordered) {
  // An unordered read can overtake the load of another core's reading, and so seem to precede it.
  return {.name = name, .kind = ClockKind::counter, .test_across_cores = ordered};
}

}  // namespace

bool host_counter_is_tsc() { return x86::host_has_time_stamp_counter; }

#if defined(__aarch64__)

std::optional<CpuCounter> describe_host_counter() {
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

std::optional<CpuCounter> describe_host_counter() {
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

}  // namespace whittle::clock
