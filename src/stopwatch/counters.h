#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "stopwatch/usage.h"

namespace whittle::stopwatch {

/// An event as perf_event_open(2) names it, and where its count goes.
struct CounterEvent {
  uint32_t type = 0;
  uint64_t config = 0;
  std::optional<double> Usage::* field = nullptr;
};

struct HardwareCounters {
  std::vector<CounterEvent> events;  ///< Those that this machine lets us count.
  std::string note;                  ///< Says why there are none, if there are none.
};

HardwareCounters find_hardware_counters();

/// Counts events in the children that this thread starts from now on, from their exec to their end.
class ChildCounters {
 public:
  explicit ChildCounters(const std::vector<CounterEvent>& events);
  void read_into(Usage& usage) const;

 private:
  std::vector<std::pair<CounterEvent, Descriptor>> counters_;
};

/// Bytes read and written by the children of this process, which the kernel adds to ours when we reap them.
class ChildTraffic {
 public:
  ChildTraffic();
  /// This process must itself read and write nothing from `start` to `read_into`.
  void start();
  void read_into(Usage& usage) const;

 private:
  struct Totals {
    uint64_t read = 0;
    uint64_t written = 0;
    uint64_t own_length = 0;  ///< The bytes that we read to learn these totals. The next totals include them.
  };
  [[nodiscard]] std::optional<Totals> totals() const;

  Descriptor account_;
  std::optional<Totals> before_;
};

}  // namespace whittle::stopwatch
