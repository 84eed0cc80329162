#pragma once

#include <optional>
#include <string>

#include "output/terminal.h"
#include "output/units.h"
#include "stopwatch/session.h"

namespace whittle::stopwatch {

/// Each command's figures, a plot of their distributions, and the verdicts. Without a unit, each time gets its own.
std::string time_text(const Session& session, const Terminal& terminal, std::optional<TimeUnit> unit);

}  // namespace whittle::stopwatch
