#include "report/html/short_names.h"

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

/// What `keep_distinct` has added to a short name: " [int]", or " #2" where a word was not enough. It also shortens the
/// name further to make room, which a page has no need of.
std::string_view mark_of(std::string_view distinct, std::string_view shown) {
  if (distinct == shown) return "";
  const size_t start = distinct.rfind(distinct.ends_with(']') ? " [" : " #");
  return start == npos ? "" : distinct.substr(start);
}

/// The function's own name within its short one. Where shortening has cut into it, all up to the parameters will do.
std::string_view find_own_name(std::string_view shown, std::string_view function) {
  // An operator's own name would otherwise keep its template arguments and its class.
  const std::string bare = template_name(function);
  std::string own = own_name(bare.empty() ? without_clone_suffix(function) : bare);
  if (const size_t scope = own.rfind("::operator"); scope != npos) own.erase(0, scope + 2);
  // A constructor's name is also that of its scope before it, and often that of a parameter after it.
  const size_t before_parameters = shown.rfind(own, shown.find('('));
  const size_t at = before_parameters != npos ? before_parameters : shown.rfind(own);
  return at == npos ? shown.substr(0, shown.find('(', 1)) : shown.substr(at, own.size());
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
      const std::string shown = shortened_function(entry.function, name_columns);
      const std::string_view mark = mark_of(*next++, shown);
      const std::string_view own = find_own_name(shown, entry.function);
      if (own == text && mark.empty()) continue;
      const size_t start = own.data() - shown.data();
      const std::string ending = shown.substr(start + own.size()) + entry.remark;
      json.value(std::vector<std::string_view>{text, std::string_view(shown).substr(0, start), own, ending, mark});
    }
  });
}

}  // namespace whittle::html
