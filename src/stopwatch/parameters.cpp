#include "stopwatch/parameters.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"

namespace whittle::stopwatch {
namespace {

Error too_many_commands() {
  return bad_input("the parameters make more than {} commands; give fewer values", most_commands);
}

double scan_number(const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(number)) {
    throw bad_input("--parameter-scan needs numbers, not `{}`; use --parameter-list for words", text);
  }
  return number;
}

size_t decimals_of(const std::string& number) {
  const size_t point = number.find('.');
  return point == std::string::npos ? 0 : number.size() - point - 1;
}

}  // namespace

std::vector<std::string> listed_values(std::string_view list) {
  std::vector<std::string> values(1);
  for (size_t index = 0; index < list.size(); ++index) {
    if (list[index] == ',') {
      values.emplace_back();
      continue;
    }
    if (list.substr(index).starts_with("\\,") || list.substr(index).starts_with("\\\\")) ++index;
    values.back() += list[index];
  }
  return values;
}

std::vector<std::string> scanned_values(const std::string& first, const std::string& last, const std::string& step) {
  const double start = scan_number(first);
  const double stride = scan_number(step);
  const double span = scan_number(last) - start;
  if (stride <= 0) throw bad_input("--parameter-step-size must be above 0");
  if (span < 0) throw bad_input("--parameter-scan from {} to {} is empty; give the smaller number first", first, last);
  const double steps = std::floor(span / stride + 1e-9);
  if (steps >= most_commands) throw too_many_commands();
  const size_t decimals = std::max(decimals_of(first), decimals_of(step));
  std::vector<std::string> values;
  for (int index = 0; index <= steps; ++index) {
    values.push_back(fmt::format("{:.{}f}", start + index * stride, decimals));
  }
  return values;
}

std::vector<Parameters> combinations_of(const std::vector<ParameterValues>& parameters) {
  std::vector<Parameters> combinations(1);
  for (const auto& [name, values] : parameters) {
    if (std::ranges::count(parameters, name, &ParameterValues::name) > 1) {
      throw bad_input("the parameter `{}` is given twice; list all its values once", name);
    }
    if (combinations.size() * values.size() > most_commands) throw too_many_commands();
    std::vector<Parameters> extended;
    for (const std::string& value : values) {
      for (const Parameters& combination : combinations) {
        extended.push_back(combination);
        extended.back().emplace_back(name, value);
      }
    }
    combinations = std::move(extended);
  }
  return combinations;
}

std::string substituted(std::string_view text, const Parameters& parameters) {
  std::string result;
  while (!text.empty()) {
    const auto named = std::ranges::find_if(
        parameters, [&](const auto& parameter) { return text.starts_with('{' + parameter.first + '}'); });
    const bool found = named != parameters.end();
    result += found ? std::string_view(named->second) : text.substr(0, 1);
    text.remove_prefix(found ? named->first.size() + 2 : 1);
  }
  return result;
}

}  // namespace whittle::stopwatch
