#pragma once

// The time-stamp counter of the machine that we run on, for the clock tester. This header compiles for every CPU. On
// any but x86-64 it finds no counter.

#include <cstdint>
#include <optional>

namespace whittle::x86 {

#if defined(__x86_64__)
constexpr bool host_has_time_stamp_counter = true;
#else
constexpr bool host_has_time_stamp_counter = false;
#endif

/// What the CPU, or the hypervisor, says of the counter.
struct TimeStampCounter {
  static constexpr const char* name = "TSC";

  bool invariant = false;         ///< It keeps one rate, whatever the CPU's speed and sleep state.
  bool adjustable = false;        ///< It has TSC_ADJUST, by which the kernel can align the cores.
  bool has_ordered_read = false;  ///< It has `rdtscp`, which waits for earlier instructions.
  std::optional<double> stated_khz;
};

std::optional<TimeStampCounter> find_time_stamp_counter();

/// Calls `visit(name, is_ordered, read)` for each instruction that reads the counter, the ordered one first. `read` is
/// a lambda rather than a pointer, so that a loop around it is compiled with the bare instruction inside.
void for_each_way_to_read([[maybe_unused]] const TimeStampCounter& counter, [[maybe_unused]] const auto& visit) {
#if defined(__x86_64__)
  if (counter.has_ordered_read) {
    visit("rdtscp", true, [] {
      unsigned core = 0;
      return static_cast<int64_t>(__builtin_ia32_rdtscp(&core));
    });
  }
  visit("rdtsc", false, [] { return static_cast<int64_t>(__builtin_ia32_rdtsc()); });
#endif
}

}  // namespace whittle::x86
