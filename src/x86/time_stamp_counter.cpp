#include "x86/time_stamp_counter.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace whittle::x86 {

#if defined(__x86_64__)

namespace {

struct CpuidLeaf {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

constexpr unsigned features_leaf = 1;
constexpr unsigned more_features_leaf = 7;
constexpr unsigned crystal_leaf = 0x15;
constexpr unsigned hypervisor_timing_leaf = 0x4000'0010;
constexpr unsigned extended_features_leaf = 0x8000'0001;
constexpr unsigned power_management_leaf = 0x8000'0007;

/// All zeros for a leaf that the CPU lacks. The first leaf of each range says which is the range's last.
CpuidLeaf cpuid_leaf(unsigned number) {
  CpuidLeaf leaf;
  __cpuid_count(number & 0xffff'0000, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
  if (leaf.eax < number) return {};
  __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
  return leaf;
}

bool has_bit(unsigned word, int bit) { return (word >> bit & 1) != 0; }

std::optional<double> stated_khz() {
  const bool is_virtual_machine = has_bit(cpuid_leaf(features_leaf).ecx, 31);
  if (is_virtual_machine) {
    // A guest's counter may be scaled, so only the hypervisor's word counts.
    const unsigned khz = cpuid_leaf(hypervisor_timing_leaf).eax;
    return khz != 0 ? std::optional<double>(khz) : std::nullopt;
  }
  const auto [denominator, numerator, crystal_hz, unused] = cpuid_leaf(crystal_leaf);
  if (denominator == 0 || numerator == 0 || crystal_hz == 0) return std::nullopt;
  return crystal_hz / 1e3 * numerator / denominator;
}

}  // namespace

std::optional<TimeStampCounter> find_time_stamp_counter() {
  return TimeStampCounter{.invariant = has_bit(cpuid_leaf(power_management_leaf).edx, 8),
                          .adjustable = has_bit(cpuid_leaf(more_features_leaf).ebx, 1),
                          .has_ordered_read = has_bit(cpuid_leaf(extended_features_leaf).edx, 27),
                          .stated_khz = stated_khz()};
}

#else

std::optional<TimeStampCounter> find_time_stamp_counter() { return std::nullopt; }

#endif

}  // namespace whittle::x86
