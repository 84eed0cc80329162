#include "clock/core_order.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <thread>

#include "base/interrupt.h"
#include "clock/affinity.h"

namespace whittle::clock {
namespace {

constexpr int64_t no_reading = std::numeric_limits<int64_t>::min();

/// One thread's half of the test. The other thread reads the atomics.
struct CoreSide {
  int cpu = 0;
  alignas(64) std::atomic<int64_t> latest = no_reading;
  alignas(64) std::atomic<bool> has_compared = false;
  std::atomic<bool> refused = false;
  uint64_t handoffs = 0;
  uint64_t backwards = 0;
  int64_t smallest_gap = std::numeric_limits<int64_t>::max();
};

void exchange_readings(const Clock& clock, const ReferenceClock& reference, int64_t deadline, CoreSide& mine,
                       const CoreSide& theirs) {
  // On a busy machine the other thread may not get its core before the deadline.
  constexpr int64_t patience_ns = 2'000'000'000;
  const PinnedToCpu pin(mine.cpu);
  mine.refused = !pin;
  int64_t last_seen = no_reading;
  while (!mine.refused && !theirs.refused && !interrupted()) {
    for (int turn = 0; turn < 64; ++turn) {
      const int64_t seen = theirs.latest.load(std::memory_order_acquire);
      const int64_t now = clock.read();
      mine.latest.store(now, std::memory_order_release);
      if (seen == last_seen) continue;
      last_seen = seen;
      ++mine.handoffs;
      if (now < seen) ++mine.backwards;
      mine.smallest_gap = std::min(mine.smallest_gap, now - seen);
    }
    mine.has_compared = mine.handoffs > 0;
    if (reference() >= deadline + (mine.has_compared && theirs.has_compared ? 0 : patience_ns)) break;
  }
}

void add_side(CoreOrder& order, const CoreSide& side, int other_cpu, double ns_per_unit) {
  const double gap_ns = static_cast<double>(side.smallest_gap) * ns_per_unit;
  order.handoffs += side.handoffs;
  order.backwards += side.backwards;
  order.visible_skew_ns = std::max(order.visible_skew_ns, gap_ns);
  if (-gap_ns > order.largest_skew_ns) {
    order.largest_skew_ns = -gap_ns;
    order.cpu_behind = side.cpu;
    order.cpu_ahead = other_cpu;
  }
}

}  // namespace

std::optional<CoreOrder> test_core_order(const Clock& clock, const ReferenceClock& reference,
                                         const std::vector<int>& cpus, double seconds) {
  CoreOrder order{.cores = 1};
  const int64_t start = reference();
  for (size_t index = 1; index < cpus.size() && !interrupted(); ++index) {
    const double share = static_cast<double>(index) / static_cast<double>(cpus.size() - 1);
    const int64_t deadline = start + static_cast<int64_t>(seconds * share * 1e9);
    CoreSide first{.cpu = cpus.front()};
    CoreSide other{.cpu = cpus[index]};
    std::thread partner([&] { exchange_readings(clock, reference, deadline, other, first); });
    exchange_readings(clock, reference, deadline, first, other);
    partner.join();
    if (first.handoffs == 0 || other.handoffs == 0) continue;
    ++order.cores;
    add_side(order, first, other.cpu, clock.ns_per_unit);
    add_side(order, other, first.cpu, clock.ns_per_unit);
  }
  return order.cores > 1 ? std::optional(order) : std::nullopt;
}

}  // namespace whittle::clock
