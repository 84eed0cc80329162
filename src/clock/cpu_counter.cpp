#include "clock/cpu_counter.h"

#include <chrono>
#include <cmath>
#include <thread>

#include "clock/affinity.h"
#include "clock/clock_sample.h"
#include "clock/system_clocks.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace whittle::timing {
namespace {

[[maybe_unused]] Clock counter_clock(const char* name, bool ordered) {
  // An unordered read can overtake the load of another core's reading, and so seem to precede it.
  return {.name = name, .kind = ClockKind::counter, .test_across_cores = ordered};
}

#if defined(__x86_64__)

struct CpuidLeaf {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

/// All zeros where the CPU lacks it. The first leaf of each range gives the range's last.
CpuidLeaf cpuid_leaf(unsigned number) {
  CpuidLeaf leaf;
  __cpuid_count(number & 0xffff0000, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
  if (leaf.eax < number) return {};
  __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
  return leaf;
}

bool has_bit(unsigned word, int bit) { return (word >> bit & 1) != 0; }

std::optional<double> stated_tsc_khz() {
  if (const bool virtual_machine = has_bit(cpuid_leaf(1).ecx, 31); virtual_machine) {
    // A guest's counter may be scaled, so only the hypervisor's word counts.
    const unsigned khz = cpuid_leaf(0x40000010).eax;
    return khz != 0 ? std::optional<double>(khz) : std::nullopt;
  }
  const auto [denominator, numerator, crystal_hz, unused] = cpuid_leaf(0x15);
  if (denominator == 0 || numerator == 0 || crystal_hz == 0) return std::nullopt;
  return crystal_hz / 1e3 * numerator / denominator;
}

std::optional<CpuCounter> describe_counter() {
  CpuCounter counter{.name = "TSC",
                     .invariant = has_bit(cpuid_leaf(0x80000007).edx, 8),
                     .adjustable = has_bit(cpuid_leaf(7).ebx, 1),
                     .stated_khz = stated_tsc_khz()};
  if (const bool has_rdtscp = has_bit(cpuid_leaf(0x80000001).edx, 27); has_rdtscp) {
    counter.clocks.push_back(with_reader(counter_clock("rdtscp", true), [] {
      unsigned core = 0;
      return static_cast<int64_t>(__builtin_ia32_rdtscp(&core));
    }));
  }
  counter.clocks.push_back(
      with_reader(counter_clock("rdtsc", false), [] { return static_cast<int64_t>(__builtin_ia32_rdtsc()); }));
  return counter;
}

#elif defined(__aarch64__)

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

std::optional<CpuCounter> describe_counter() { return std::nullopt; }

#endif

double measure_khz(const Clock& clock) {
  const auto fix_as_reference_moves = [&] {  // In case the kernel's clock is coarse.
    for (const int64_t before = kernel_time_ns(); kernel_time_ns() == before;) {
    }
    return take_fix(clock, kernel_time_ns);
  };
  const Fix first = fix_as_reference_moves();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const Fix second = fix_as_reference_moves();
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

}  // namespace whittle::timing
