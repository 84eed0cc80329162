#pragma once

#include <sched.h>

#include <vector>

namespace whittle::clock {

/// The CPUs that this thread may run on.
std::vector<int> allowed_cpus();

/// Keeps this thread on one CPU for its own lifetime.
class PinnedToCpu {
 public:
  explicit PinnedToCpu(int cpu = sched_getcpu());
  PinnedToCpu(const PinnedToCpu&) = delete;
  PinnedToCpu& operator=(const PinnedToCpu&) = delete;
  ~PinnedToCpu();

  /// False where the kernel refused.
  explicit operator bool() const { return pinned_; }

 private:
  std::vector<int> earlier_ = allowed_cpus();
  bool pinned_;
};

}  // namespace whittle::clock
