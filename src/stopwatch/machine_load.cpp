#include "stopwatch/machine_load.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/files.h"

namespace whittle::stopwatch {
namespace {

/// The time for which the CPUs have been busy since boot, summed.
std::optional<double> machine_busy_seconds() {
  const std::string text = try_read_file("/proc/stat").value_or("");
  double user = 0, niced = 0, system = 0, interrupts = 0, soft_interrupts = 0, stolen = 0;
  if (std::sscanf(text.c_str(), "cpu %lf %lf %lf %*f %*f %lf %lf %lf", &user, &niced, &system, &interrupts,
                  &soft_interrupts, &stolen) != 6) {
    return std::nullopt;
  }
  return (user + niced + system + interrupts + soft_interrupts + stolen) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

LoadWatch::LoadWatch() : busy_seconds_at_start_(machine_busy_seconds()), start_(std::chrono::steady_clock::now()) {}

double LoadWatch::elapsed_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::optional<OtherLoad> LoadWatch::other_load(double own_cpu_seconds) const {
  constexpr double shortest_watch_seconds = 0.1;
  const double elapsed = elapsed_seconds();
  const std::optional<double> busy_seconds = machine_busy_seconds();
  if (!busy_seconds || !busy_seconds_at_start_ || elapsed < shortest_watch_seconds) return std::nullopt;
  const auto cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  const double others = (*busy_seconds - *busy_seconds_at_start_ - own_cpu_seconds) / elapsed;
  return OtherLoad{std::clamp<double>(others, 0, cpus), cpus};
}

}  // namespace whittle::stopwatch
