#pragma once

#include <optional>
#include <string>

#include "report/terminal.h"
#include "timing/session.h"
#include "timing/units.h"

namespace whittle {

/// Each command's figures, a plot of their distributions, and the verdicts. Without a unit, each time gets its own.
std::string time_text(const timing::Session& session, const Terminal& terminal, std::optional<timing::TimeUnit> unit);

}  // namespace whittle
