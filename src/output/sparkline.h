#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace whittle {

/// A bar of one character for each count: "▁▃█▂ ▁". Only a count of zero is blank.
std::string sparkline(std::span<const uint64_t> counts);

}  // namespace whittle
