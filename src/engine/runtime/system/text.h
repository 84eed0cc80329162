#pragma once

// The runtime cannot use fmt or the streams, which need exceptions and libc.

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace whittle::engine {

struct Hex {
  uint64_t number;
  size_t least_digits = 1;
};

inline void append(std::string& to, std::string_view part) { to += part; }

inline void append(std::string& to, std::integral auto number) {
  std::array<char, 24> digits;
  to.append(digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<int64_t>(number)).ptr);
}

inline void append(std::string& to, Hex hex) {
  std::array<char, 16> digits;
  const size_t length = std::to_chars(digits.begin(), digits.end(), hex.number, 16).ptr - digits.data();
  if (length < hex.least_digits) to.append(hex.least_digits - length, '0');
  to.append(digits.data(), length);
}

/// Its parts, joined.
template <typename... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  (append(joined, parts), ...);
  return joined;
}

/// Removes the digits at the start of `rest` and returns their value; 0 where there are none.
inline uint64_t take_number(std::string_view& rest, int base = 10) {
  uint64_t number = 0;
  rest.remove_prefix(std::from_chars(rest.begin(), rest.end(), number, base).ptr - rest.data());
  return number;
}

/// Removes `prefix` from the start of `rest`, if it is there.
inline bool take_prefix(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

/// Removes the first line of `rest`, and returns it without its newline.
inline std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  return line;
}

inline std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace whittle::engine
