#include "analysis/diff/budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace whittle {
namespace {

constexpr Count parts_per_percent = 10'000'000'000;
constexpr double max_percent = 1e8;

template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && number >= 0 ? std::optional(number) : std::nullopt;
}

}  // namespace

Limit Limit::percent(double percent) { return {std::llround(percent * parts_per_percent), true}; }

std::optional<Limit> Limit::parse(std::string_view text) {
  std::string digits(text.substr(text.starts_with('+') ? 1 : 0));
  std::erase(digits, ' ');
  if (digits.ends_with('%')) {
    digits.pop_back();
    const auto share = whole_text_as<double>(digits);
    return share && *share <= max_percent ? std::optional(percent(*share)) : std::nullopt;
  }
  const std::string written = digits;
  std::erase_if(digits, [](char character) { return character == ',' || character == '_'; });
  const auto number = whole_text_as<Count>(digits);
  // "1,5" may have been meant as one and a half, so commas must stand where they would between thousands.
  const bool decimal_comma = number && written.find(',') != std::string::npos && written != with_commas(*number);
  return number && !decimal_comma ? std::optional(amount(*number)) : std::nullopt;
}

Count Limit::allowance(Count before, Count iterations) const {
  const __int128 exact = relative_ ? static_cast<__int128>(before) * value_ / (100 * parts_per_percent)
                                   : static_cast<__int128>(value_) * iterations;
  return static_cast<Count>(std::min<__int128>(exact, INT64_MAX));
}

std::string Limit::text() const {
  return relative_ ? fmt::format("{}%", static_cast<double>(value_) / parts_per_percent) : with_commas(value_);
}

}  // namespace whittle
