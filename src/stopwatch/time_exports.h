#pragma once

#include <optional>
#include <span>
#include <string>

#include "output/units.h"
#include "stopwatch/session.h"

namespace whittle::stopwatch {

// Each has what hyperfine's export of the same name has. There are several sessions where a project has several
// benchmarks.

std::string time_json(std::span<const Session> sessions, const std::vector<std::string>& warnings);
std::string time_csv(std::span<const Session> sessions);
std::string time_markdown(std::span<const Session> sessions, std::optional<TimeUnit> unit);

}  // namespace whittle::stopwatch
