#pragma once

#include <sys/time.h>

#include <algorithm>
#include <cstdint>
#include <ctime>

#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

constexpr int64_t nanoseconds_per_second = 1'000'000'000;

/// Saturates, far beyond any run.
constexpr int64_t to_nanoseconds(const timespec& time) {
  constexpr int64_t most_seconds = 8'000'000'000;
  return (std::clamp(time.tv_sec, -most_seconds, most_seconds) * nanoseconds_per_second) + time.tv_nsec;
}
constexpr int64_t to_nanoseconds(const timeval& time) {
  return to_nanoseconds(timespec{time.tv_sec, time.tv_usec * 1000});
}
constexpr timespec to_timespec(int64_t time) { return {time / nanoseconds_per_second, time % nanoseconds_per_second}; }
constexpr timeval to_timeval(int64_t time) {
  return {time / nanoseconds_per_second, time % nanoseconds_per_second / 1000};
}

inline int64_t real_time(int clock) {
  timespec now{};
  kernel(SYS_clock_gettime, clock, &now);
  return to_nanoseconds(now);
}

}  // namespace whittle::engine
