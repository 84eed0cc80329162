#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace whittle::stopwatch {

/// Names, each with the value that stands in for `{name}`.
using Parameters = std::vector<std::pair<std::string, std::string>>;

struct ParameterValues {
  std::string name;
  std::vector<std::string> values;
};

/// More commands than anyone could wait for or read about.
constexpr size_t most_commands = 10'000;

/// "a,b\,c" as "a" and "b,c".
std::vector<std::string> listed_values(std::string_view list);

/// From `first` to `last` by `step`, with as many decimals as those are written with.
std::vector<std::string> scanned_values(const std::string& first, const std::string& last, const std::string& step);

/// Every choice of one value for each name; the first name changes fastest.
std::vector<Parameters> combinations_of(const std::vector<ParameterValues>& parameters);

std::string substituted(std::string_view text, const Parameters& parameters);

}  // namespace whittle::stopwatch
