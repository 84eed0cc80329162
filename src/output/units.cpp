#include "output/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace whittle {
namespace {

constexpr TimeUnit second{"s", 1};
constexpr TimeUnit millisecond{"ms", 1e-3};
constexpr TimeUnit microsecond{"µs", 1e-6};
constexpr TimeUnit nanosecond{"ns", 1e-9};

std::string with_significant_digits(double value, int digits) {
  if (value == 0) return "0";
  // Rounding can add a whole digit, as when 9.996 becomes 10.0, so the digits are counted on a slightly larger number.
  const double once_rounded = std::abs(value) / (1 - 0.5 * std::pow(10, -digits));
  const int whole_digits = static_cast<int>(std::floor(std::log10(once_rounded))) + 1;
  return fmt::format("{:.{}f}", value, std::clamp(digits - whole_digits, 0, 9));
}

}  // namespace

TimeUnit fitting_unit(double seconds) {
  for (const TimeUnit& unit : {second, millisecond, microsecond}) {
    if (std::abs(seconds) >= unit.seconds * 0.9995) return unit;
  }
  return nanosecond;
}

std::optional<TimeUnit> unit_named(std::string_view name) {
  if (name == "second") return second;
  if (name == "millisecond") return millisecond;
  if (name == "microsecond") return microsecond;
  return std::nullopt;
}

std::string format_time(double seconds, std::optional<TimeUnit> unit) {
  const TimeUnit chosen = unit.value_or(fitting_unit(seconds));
  return fmt::format("{} {}", with_significant_digits(seconds / chosen.seconds, 3), chosen.symbol);
}

std::string format_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (bytes < 1024) return fmt::format("{} {}", with_significant_digits(bytes, 3), unit);
  }
  return with_significant_digits(bytes / 1024, 3) + " TiB";
}

std::string format_share(double fraction) { return with_significant_digits(fraction * 100, 2) + "%"; }

}  // namespace whittle
