#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clock/clock_sample.h"
#include "stopwatch/machine_load.h"
#include "stopwatch/session.h"

namespace whittle::stopwatch {

/// What a session ran under.
struct Circumstances {
  std::optional<OtherLoad> load;
  std::optional<clock::ClockSample> clock;
  bool warmed_up = false;
};

/// Says how many runs failed, if any did.
std::optional<std::string> failures_warning(const CommandTimes& command);

/// The reasons to doubt a session's figures, each with what to do about it.
std::vector<std::string> warnings_about(const Session& session, const Circumstances& circumstances);

}  // namespace whittle::stopwatch
