#pragma once

// The events that whittle's engines count, by Cachegrind's names where it has them.

#include <algorithm>
#include <array>
#include <string_view>

namespace whittle {

constexpr std::array<std::string_view, 3> plain_events{"Ir", "Rep", "Sys"};
constexpr std::array<std::string_view, 8> cache_events{"I1mr", "ILmr", "Dr", "D1mr", "DLmr", "Dw", "D1mw", "DLmw"};
constexpr std::array<std::string_view, 4> branch_events{"Bc", "Bcm", "Bi", "Bim"};
constexpr auto all_events = [] {
  std::array<std::string_view, plain_events.size() + cache_events.size() + branch_events.size()> all;
  std::ranges::copy(branch_events,
                    std::ranges::copy(cache_events, std::ranges::copy(plain_events, all.begin()).out).out);
  return all;
}();

inline bool is_plain_event(std::string_view name) { return std::ranges::count(plain_events, name) != 0; }
inline bool is_cache_event(std::string_view name) { return std::ranges::count(cache_events, name) != 0; }
inline bool is_branch_event(std::string_view name) { return std::ranges::count(branch_events, name) != 0; }

}  // namespace whittle
