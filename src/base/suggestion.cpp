#include "base/suggestion.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <numeric>

namespace whittle {
namespace {

/// Levenshtein's distance, ignoring case. It keeps one row of the usual table.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0];
    ++row[0];
    for (size_t column = 1; column <= to.size(); ++column) {
      const bool is_same = absl::ascii_tolower(letter) == absl::ascii_tolower(to[column - 1]);
      const size_t above = row[column];
      row[column] = std::min({diagonal + (is_same ? 0 : 1), above + 1, row[column - 1] + 1});
      diagonal = above;
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view wrong, const std::vector<std::string>& choices) {
  const auto distance = [&](const std::string& choice) { return edit_distance(wrong, choice); };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest == choices.end()) return "";
  if (distance(*nearest) <= 1 + (wrong.size() / 4)) return "did you mean `" + *nearest + "`?";
  constexpr ptrdiff_t most_listed = 50;
  const auto end = choices.begin() + std::min(std::ssize(choices), most_listed);
  return "choose from " + absl::StrJoin(choices.begin(), end, ", ") + (end == choices.end() ? "" : ", ...");
}

}  // namespace whittle
