#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace whittle {

struct TimeUnit {
  std::string_view symbol;
  double seconds = 1;
};

/// The largest unit, from ns to s, in which `seconds` is at least 1.
TimeUnit fitting_unit(double seconds);

/// The unit called "microsecond", "millisecond" or "second".
std::optional<TimeUnit> unit_named(std::string_view name);

/// 0.01234 as "12.3 ms": at least three significant digits.
std::string format_time(double seconds, std::optional<TimeUnit> unit = std::nullopt);

inline std::string format_ns(double nanoseconds) { return format_time(nanoseconds / 1e9); }

/// 1536 as "1.50 KiB".
std::string format_bytes(double bytes);

/// 0.0123 as "1.2%": at least two significant digits.
std::string format_share(double fraction);

}  // namespace whittle
