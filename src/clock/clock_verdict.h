#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "clock/clock_check.h"

namespace whittle::clock {

/// From best to worst.
enum class ClockVerdict { good, slow, coarse, skewed, backwards };

std::string_view name_of(ClockVerdict verdict);

struct ClockJudgement {
  ClockVerdict verdict = ClockVerdict::good;
  std::string reason;
  std::vector<std::string> advice;
  std::vector<std::string> warnings;

  [[nodiscard]] bool time_went_backwards() const { return verdict >= ClockVerdict::skewed; }
};

/// Cost and step are judged on the first clock; going backwards, on every one.
ClockJudgement judge_clocks(const ClockCheck& check);

/// The warning for a sample that `was_preempted`.
std::string preemption_warning(const ClockSample& sample);

}  // namespace whittle::clock
