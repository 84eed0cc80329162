#include "output/distinct_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "output/terminal.h"

namespace whittle {
namespace {

/// The whole names that are shown as each text, in order.
std::map<std::string, std::set<std::string_view>> names_by_look(std::span<const ShortenedName> names) {
  std::map<std::string, std::set<std::string_view>> groups;
  for (const ShortenedName& name : names) groups[*name.shown].insert(name.whole);
  return groups;
}

/// The word of `name` where it parts from the most similar of `alike`, which is one of its neighbours there.
std::string_view telling_word(std::string_view name, const std::set<std::string_view>& alike) {
  constexpr std::string_view separators = "<>(), :";
  const auto shared = [&](std::string_view other) {
    return static_cast<size_t>(std::ranges::mismatch(name, other).in1 - name.begin());
  };
  const auto place = alike.find(name);
  size_t at = place == alike.begin() ? 0 : shared(*std::prev(place));
  if (std::next(place) != alike.end()) at = std::max(at, shared(*std::next(place)));
  const size_t start = at == 0 ? 0 : name.find_last_of(separators, at - 1) + 1;
  return name.substr(start, name.find_first_of(separators, at) - start);
}

std::string with_mark(std::string_view name, const std::string& mark, size_t width) {
  return shortened(shortened_function(name, width - std::min(width, display_width(mark))) + mark, width);
}

}  // namespace

void keep_distinct(std::span<ShortenedName> names, size_t width) {
  const auto is_whole = [](const ShortenedName& name) { return *name.shown == name.whole; };
  if (std::ranges::all_of(names, is_whole)) return;
  auto groups = names_by_look(names);
  for (const ShortenedName& name : names) {
    const std::set<std::string_view>& alike = groups[*name.shown];
    if (alike.size() == 1 || is_whole(name)) continue;
    const std::string_view word = telling_word(name.whole, alike);
    if (!word.empty()) *name.shown = with_mark(name.whole, fmt::format(" [{}]", shortened(word, width / 3)), width);
  }
  groups = names_by_look(names);
  std::map<std::string_view, size_t> numbers;
  for (const ShortenedName& name : names) {
    if (groups[*name.shown].size() == 1 || is_whole(name)) continue;
    const size_t number = numbers.try_emplace(name.whole, numbers.size() + 1).first->second;
    const std::string mark = fmt::format(" #{}", number);
    *name.shown = shortened(shortened(*name.shown, width - std::min(width, mark.size())) + mark, width);
  }
}

}  // namespace whittle
