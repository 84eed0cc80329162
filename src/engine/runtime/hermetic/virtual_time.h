#pragma once

// One clock for the whole run. An instruction moves it on by a nanosecond, and a wait that runs out by its length.

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

#include "engine/runtime/thread.h"

namespace whittle::engine {

constexpr int64_t nanoseconds_per_second = 1'000'000'000;
/// When every hermetic run begins: 2035-01-01 UTC, so that no real file is from the future.
constexpr int64_t virtual_epoch = 2'051'222'400 * nanoseconds_per_second;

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

int64_t real_time(int clock);

/// Nanoseconds since the run began. Never the same twice.
int64_t read_virtual_time(Thread& thread);
/// Brings the clock up to date with all that the thread has executed.
void charge_virtual_time(Thread& thread);
void advance_virtual_time_to(int64_t nanoseconds);
/// What a clock reads when the run begins.
int64_t clock_origin(int clock);

/// Usage with nothing in it but time.
rusage virtual_usage(int64_t nanoseconds);
void timer_signal_arrived(Thread& thread, const siginfo_t& info);
/// A program may learn from `poll` that a timer's descriptor is ready, and never read it.
void notice_ready_timers(Process& process);
/// Dates the files written so far before a wait that began at `real_begin`, and later ones after it.
void note_long_wait(int64_t real_begin, int64_t begin, int64_t end);

}  // namespace whittle::engine
