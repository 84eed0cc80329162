#include "report/html/short_names.h"

#include <algorithm>
#include <vector>

#include "base/function_name.h"
#include "base/text.h"
#include "output/distinct_names.h"
#include "output/terminal.h"

namespace whittle::html {
namespace {

constexpr auto npos = std::string_view::npos;

/// This is about what a table has room for beside the source.
constexpr size_t name_columns = 48;

/// Where `keep_distinct` has added " [int]", " #2" or both to a short name.
size_t start_of_mark(std::string_view shown, std::string_view function) {
  if (shown == shortened_function(function, name_columns)) return shown.size();
  const std::string_view unnumbered = shown.substr(0, shown.rfind(" #"));
  return unnumbered.ends_with(']') ? std::min(unnumbered.rfind(" ["), unnumbered.size()) : unnumbered.size();
}

/// The function's own name within its short one. Where shortening has cut into it, all of the short name stands for it.
std::string_view find_own_name(std::string_view shown, std::string_view function) {
  const std::string own = own_name(without_clone_suffix(function));
  // An operator's own name comes with its class, which `shown` may spell with template arguments.
  const size_t keyword = own.rfind("::operator");
  for (const std::string& wanted : {own, keyword == npos ? own : own.substr(keyword + 2)}) {
    // A constructor's name is also that of its scope before it, and often that of a parameter after it.
    const size_t before_parameters = shown.rfind(wanted, shown.find('('));
    const size_t at = before_parameters != npos ? before_parameters : shown.find(wanted);
    if (at != npos) return shown.substr(at, wanted.size());
  }
  return shown;
}

}  // namespace

std::string own_name(std::string_view function) { return abbreviated_function(function, 0); }

void ShortNames::add(std::string_view text, std::string_view function, std::string_view remark) {
  const auto [entry, added] = entry_of_text_.try_emplace(printable(text));
  if (added) entry->second = {printable(function), printable(remark)};
}

void ShortNames::write(JsonWriter& json) const {
  std::vector<std::string> short_names;
  short_names.reserve(entry_of_text_.size());  // `names` points into it.
  std::vector<ShortenedName> names;
  for (const auto& [text, entry] : entry_of_text_) {
    short_names.push_back(shortened_function(entry.function, name_columns));
    names.push_back({.whole = entry.function, .shown = &short_names.back()});
  }
  keep_distinct(names, name_columns);

  json.array([&] {
    auto next = short_names.begin();
    for (const auto& [text, entry] : entry_of_text_) {
      const std::string_view marked = *next++;
      const std::string_view shown = marked.substr(0, start_of_mark(marked, entry.function));
      const std::string_view own = find_own_name(shown, entry.function);
      if (own == text) continue;
      const size_t start = own.data() - shown.data();
      const std::string ending = std::string(shown.substr(start + own.size())) + entry.remark;
      json.value(std::vector<std::string_view>{text, shown.substr(0, start), own, ending, marked.substr(shown.size())});
    }
  });
}

}  // namespace whittle::html
