#include "engine/runtime/syscalls/machine_figures.h"

#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// Half of the memory is free, as `sysinfo` says too, and all of the swap space.
std::string memory_at_rest(const Thread& /*thread*/, std::string_view lines) {
  constexpr size_t end_of_number = 24;
  std::string result;
  uint64_t total = 0;
  while (!lines.empty()) {
    std::string_view rest = take_line(lines);
    const std::string_view key = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.find_first_of("0123456789", key.size()), rest.size()));
    uint64_t number = take_number(rest);
    if (key.ends_with("Total")) {
      total = number;
    } else if (is_among(key, {"MemFree", "MemAvailable"})) {
      number = total / 2;
    } else if (!is_among(key, {"CommitLimit", "Hugepagesize"})) {
      number = is_among(key, {"SwapFree", "HugePages_Free"}) ? total : 0;
    }
    const std::string digits = text(number);
    const size_t gap = end_of_number - std::min(key.size() + 1 + digits.size(), end_of_number - 1);
    result += text(key, ":", std::string(gap, ' '), digits, rest, "\n");
  }
  return result;
}

std::string activity_at_rest(const Thread& /*thread*/, std::string_view /*content*/) {
  const int64_t boot = (clock_origin(CLOCK_REALTIME) - clock_origin(CLOCK_BOOTTIME)) / nanoseconds_per_second;
  return text(idle_processors(), "intr 0\nctxt 0\nbtime ", boot,
              "\nprocesses 1\nprocs_running 1\nprocs_blocked 0\nsoftirq 0 0 0 0 0 0 0 0 0 0 0\n");
}

std::string load_at_rest(const Thread& thread, std::string_view /*content*/) {
  return text("0.00 0.00 0.00 1/1 ", thread.process().identity.virtual_pid, "\n");
}

std::string virtual_uptime(const Thread& /*thread*/, std::string_view /*content*/) {
  const int64_t hundredths = read_virtual_clock(this_thread(), CLOCK_BOOTTIME) / 10'000'000;
  return text(hundredths / 100, ".", hundredths / 10 % 10, hundredths % 10, " 0.00\n");
}

/// Each line is a number, perhaps after a name. Limits are kept, as they do not change.
std::string with_zeros(const Thread& /*thread*/, std::string_view lines) {
  std::string result;
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    const std::string_view name = line.substr(0, line.find(' ') + 1);
    result += name.ends_with("_limit ") ? text(line, "\n") : text(name, "0\n");
  }
  return result;
}

}  // namespace

bool is_name_of_figures(std::string_view name) {
  return is_among(name, {"buddyinfo",
                         "cpu.stat",
                         "cpuacct.stat",
                         "cpuacct.usage",
                         "diskstats",
                         "entropy_avail",
                         "file-nr",
                         "interrupts",
                         "io",
                         "loadavg",
                         "locks",
                         "meminfo",
                         "memory.current",
                         "memory.max_usage_in_bytes",
                         "memory.peak",
                         "memory.stat",
                         "memory.usage_in_bytes",
                         "numa_maps",
                         "pagemap",
                         "rx_bytes",
                         "rx_packets",
                         "tx_bytes",
                         "tx_packets",
                         "scaling_cur_freq",
                         "sched",
                         "schedstat",
                         "slabinfo",
                         "smaps",
                         "smaps_rollup",
                         "softirqs",
                         "stat",
                         "statm",
                         "status",
                         "uptime",
                         "vmstat",
                         "zoneinfo"});
}

bool has_changing_figures(std::string_view path) {
  const bool counts_traffic =
      path.find("/net/") != std::string_view::npos &&
      is_among(base_name(path), {"dev", "netstat", "snmp", "sockstat", "tcp", "tcp6", "udp", "unix"});
  return counts_traffic || path.starts_with("/proc/pressure/") || is_name_of_figures(base_name(path));
}

Rewrite steadying_for(std::string_view path) {
  if (path == "/proc/meminfo") return memory_at_rest;
  if (path == "/proc/stat") return activity_at_rest;
  if (path == "/proc/loadavg") return load_at_rest;
  if (path == "/proc/uptime") return virtual_uptime;
  const bool is_of_group = path.starts_with("/sys/fs/cgroup/") && is_name_of_figures(base_name(path));
  return is_of_group || path == "/proc/vmstat" ? with_zeros : nullptr;
}

std::string idle_processors() {
  constexpr std::string_view no_time = " 0 0 0 0 0 0 0 0 0 0\n";
  std::string lines = text("cpu ", no_time);
  for (uint32_t number = 0; number < settings().cpus; ++number) lines += text("cpu", number, no_time);
  return lines;
}

}  // namespace whittle::engine
