#include "base/suggestion.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace whittle {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column <= to.size(); ++column) {
      const size_t replaced = diagonal + ((letter | 0x20) == (to[column - 1] | 0x20) ? 0 : 1);
      diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view wrong, const std::vector<std::string>& choices) {
  const auto distance = [&](const std::string& choice) { return edit_distance(wrong, choice); };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest != choices.end() && distance(*nearest) <= 1 + (wrong.size() / 4))
    return "did you mean `" + *nearest + "`?";
  constexpr size_t most_listed = 30;
  std::string list;
  for (size_t index = 0; index < std::min(choices.size(), most_listed); ++index) {
    list += (index == 0 ? "choose from " : ", ") + choices[index];
  }
  return choices.size() > most_listed ? list + ", ..." : list;
}

}  // namespace whittle
