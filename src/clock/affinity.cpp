#include "clock/affinity.h"

#include <array>

namespace whittle::clock {
namespace {

/// As many as Linux can be built for; one cpu_set_t holds only 1,024.
constexpr int most_cpus = 8192;
using CpuMask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;

bool allow_only(const std::vector<int>& cpus) {
  CpuMask mask = {};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  return sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

}  // namespace

std::vector<int> allowed_cpus() {
  CpuMask mask = {};
  sched_getaffinity(0, sizeof mask, mask.data());
  std::vector<int> cpus;
  for (int cpu = 0; cpu < most_cpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

PinnedToCpu::PinnedToCpu(int cpu) : pinned_(allow_only({cpu})) {}

PinnedToCpu::~PinnedToCpu() {
  if (pinned_) allow_only(earlier_);
}

}  // namespace whittle::clock
