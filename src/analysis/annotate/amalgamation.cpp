#include "analysis/annotate/amalgamation.h"

#include <algorithm>
#include <array>

namespace whittle {
namespace {

using Phrases = std::array<std::string_view, 3>;
constexpr Phrases opening_phrases{"Begin file ", "begin file ", "start inlining "};
constexpr Phrases closing_phrases{"End of ", "end file ", "ended inlining "};

/// The file that a comment names after one of `phrases`, or nothing.
std::string_view marked_file(std::string_view line, const Phrases& phrases) {
  if (!line.starts_with("/*") && !line.starts_with("//")) return {};
  line.remove_prefix(std::min(line.find_first_not_of("/* "), line.size()));
  for (const std::string_view phrase : phrases) {
    if (!line.starts_with(phrase)) continue;
    const std::string_view name = line.substr(phrase.size(), line.find_first_of(" *", phrase.size()) - phrase.size());
    if (name.find('.') < name.size() - 1) return name;
  }
  return {};
}

}  // namespace

std::vector<AmalgamationPart> amalgamation_parts(const SourceLines& text) {
  std::vector<AmalgamationPart> parts;
  std::vector<std::string_view> open{""};
  uint32_t start = 1;
  const auto end_part = [&](uint32_t last_line) {
    if (start <= last_line) parts.push_back({open.back(), start, last_line});
    start = last_line + 1;
  };
  for (uint32_t line = 1; line <= text.size(); ++line) {
    if (const std::string_view name = marked_file(text[line], opening_phrases); !name.empty()) {
      end_part(line - 1);
      open.push_back(name);
    } else if (open.size() > 1 && marked_file(text[line], closing_phrases) == open.back()) {
      end_part(line);
      open.pop_back();
    }
  }
  if (!parts.empty() || open.size() > 1) end_part(text.size());
  return parts;
}

}  // namespace whittle
