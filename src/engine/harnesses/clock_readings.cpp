#include "engine/harnesses/clock_readings.h"

#include <algorithm>
#include <vector>

namespace whittle::harnesses {

std::optional<TimerOfReadings> TimerOfReadings::find(std::span<const ClockReading> readings,
                                                     std::span<const uint64_t> result) {
  if (readings.size() < 4) return std::nullopt;
  const auto inner = readings.subspan(1, readings.size() - 2);
  const uint64_t depth = std::ranges::min(inner, {}, &ClockReading::depth).depth;
  std::vector<uint64_t> times;
  for (const ClockReading& reading : inner) {
    if (reading.depth == depth) times.push_back(reading.nanoseconds);
  }
  if (times.size() != 2) return std::nullopt;
  // Nanoseconds take half a word, and the other half is padding.
  const auto is_difference = [&](uint64_t word) {
    return static_cast<uint32_t>(word) == (times[1] - times[0]) % 1'000'000'000;
  };
  if (std::ranges::none_of(result, is_difference)) return std::nullopt;
  return TimerOfReadings(depth, readings.back().caller);
}

void TimerOfReadings::follow(const ClockReading& reading) {
  if (reading.depth != depth_ || reading.caller == last_caller_) return;
  std::optional<Address>& usual = runs_ ? ender_ : starter_;
  is_regular_ &= usual.value_or(reading.caller) == reading.caller;
  usual = reading.caller;
  is_regular_ &= starter_ != ender_;
  runs_ = !runs_;
}

}  // namespace whittle::harnesses
