#include "stopwatch/counters.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <array>
#include <cinttypes>
#include <cstdio>

#include "base/error.h"

namespace whittle::stopwatch {
namespace {

Descriptor open_counter(const CounterEvent& event) {
  perf_event_attr attributes = {};
  attributes.size = sizeof attributes;
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.disabled = 1;
  attributes.inherit = 1;
  attributes.enable_on_exec = 1;
  attributes.exclude_kernel = 1;  // All that an ordinary user may count.
  attributes.exclude_hv = 1;
  return Descriptor(static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::string why_no_counters(int error) {
  if (error == EACCES || error == EPERM) {
    return "kernel.perf_event_paranoid or a container forbids hardware counters";
  }
  return "this machine has no hardware counters";
}

}  // namespace

HardwareCounters find_hardware_counters() {
  HardwareCounters found;
  int error = 0;
  for (const CounterEvent& event : {
           CounterEvent{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, &Usage::cycles},
           CounterEvent{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, &Usage::instructions},
           CounterEvent{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, &Usage::cache_misses},
           CounterEvent{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, &Usage::branch_misses},
       }) {
    if (open_counter(event)) {
      found.events.push_back(event);
    } else {
      error = errno;
    }
  }
  if (found.events.empty()) {
    found.note = "No cycles, instructions or misses: " + why_no_counters(error) + ".";
  }
  return found;
}

ChildCounters::ChildCounters(const std::vector<CounterEvent>& events) {
  for (const CounterEvent& event : events) counters_.emplace_back(event, open_counter(event));
}

void ChildCounters::read_into(Usage& usage) const {
  for (const auto& [event, descriptor] : counters_) {
    std::array<uint64_t, 3> reading = {};
    if (read(descriptor.get(), reading.data(), sizeof reading) != sizeof reading) continue;
    const auto [count, enabled_ns, running_ns] = reading;
    if (running_ns == 0) continue;
    // With more events than registers the kernel takes turns, and each sees only a part of the run.
    usage.*event.field = static_cast<double>(count) * static_cast<double>(enabled_ns) / static_cast<double>(running_ns);
  }
}

ChildTraffic::ChildTraffic() : account_(open("/proc/self/io", O_RDONLY | O_CLOEXEC)) {}

void ChildTraffic::start() { before_ = totals(); }

void ChildTraffic::read_into(Usage& usage) const {
  const std::optional<Totals> after = totals();
  if (!before_ || !after) return;
  usage.read_bytes = static_cast<double>(after->read - before_->read - before_->own_length);
  usage.written_bytes = static_cast<double>(after->written - before_->written);
}

std::optional<ChildTraffic::Totals> ChildTraffic::totals() const {
  std::array<char, 512> text = {};
  const ssize_t length = pread(account_.get(), text.data(), text.size() - 1, 0);
  Totals totals{.own_length = static_cast<uint64_t>(length)};
  if (std::sscanf(text.data(), "rchar: %" SCNu64 " wchar: %" SCNu64, &totals.read, &totals.written) != 2) {
    return std::nullopt;
  }
  return totals;
}

}  // namespace whittle::stopwatch
