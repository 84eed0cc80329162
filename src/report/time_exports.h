#pragma once

#include <optional>
#include <span>
#include <string>

#include "timing/session.h"
#include "timing/units.h"

namespace whittle {

// Each has what hyperfine's export of the same name has. There are several sessions where a project has several
// benchmarks.

std::string time_json(std::span<const timing::Session> sessions, const std::vector<std::string>& warnings);
std::string time_csv(std::span<const timing::Session> sessions);
std::string time_markdown(std::span<const timing::Session> sessions, std::optional<timing::TimeUnit> unit);

}  // namespace whittle
