#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clock/clock_sample.h"
#include "stopwatch/machine_load.h"
#include "stopwatch/session.h"

namespace whittle::timing {

/// What a session ran under.
struct Conditions {
  std::optional<OtherLoad> load;
  std::optional<ClockSample> clock;
  bool warmed_up = false;
};

/// The reasons to doubt a session's figures, each with what to do about it.
std::vector<std::string> warnings_about(const Session& session, const Conditions& conditions);

}  // namespace whittle::timing
