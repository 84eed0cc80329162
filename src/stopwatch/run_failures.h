#pragma once

#include <optional>
#include <string>

#include "stopwatch/session.h"

namespace whittle::stopwatch {

/// Why this run of the contender's command ends the session, and what to try; nothing if it does not.
std::optional<std::string> command_failure(const Contender& contender, const TimedRun& timed, bool ignore_failure);

/// What went wrong with a hook, to follow the name of its role; nothing if it succeeded.
std::optional<std::string> hook_failure(const Invocation& hook, const TimedRun& timed);

}  // namespace whittle::stopwatch
