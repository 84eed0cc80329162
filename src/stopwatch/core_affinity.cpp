#include "stopwatch/core_affinity.h"

#include <sched.h>

#include <array>

#include "base/error.h"

namespace whittle::stopwatch {
namespace {

/// One `cpu_set_t` holds 1,024 cores, and a kernel can have 8,192.
using CoreSet = std::array<cpu_set_t, 8>;

}  // namespace

int current_core() {
  const int core = sched_getcpu();
  if (core < 0) throw could_not_measure("cannot find a core to share: {}; leave out --shared-core", errno_text());
  return core;
}

bool pin_to_core(int core) {
  CoreSet cores = {};
  CPU_SET_S(core, sizeof cores, cores.data());
  return sched_setaffinity(0, sizeof cores, cores.data()) == 0;
}

bool may_leave_core(pid_t thread, int core) {
  CoreSet cores = {};
  if (sched_getaffinity(thread, sizeof cores, cores.data()) != 0) return false;
  CPU_CLR_S(core, sizeof cores, cores.data());
  return CPU_COUNT_S(sizeof cores, cores.data()) > 0;
}

}  // namespace whittle::stopwatch
