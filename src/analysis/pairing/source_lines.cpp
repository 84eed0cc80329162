#include "analysis/pairing/source_lines.h"

#include <algorithm>

namespace whittle {

SourceLines::SourceLines(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  size_t next_feed = text.find('\n');
  size_t next_return = text.find('\r');
  for (size_t start = 0; start < text.size();) {
    if (next_feed < start) next_feed = text.find('\n', start);
    if (next_return < start) next_return = text.find('\r', start);
    const size_t end = std::min({next_feed, next_return, text.size()});
    lines_.push_back(text.substr(start, end - start));
    start = end + (end == next_return && end + 1 == next_feed ? 2 : 1);
  }
}

SourceLines::SourceLines(const Profile& profile, Index file) {
  if (file != no_index && profile.files[file].text) *this = SourceLines(*profile.files[file].text);
}

std::string_view without_indentation(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

std::string without_blanks(std::string_view line) {
  std::string result(line);
  std::erase_if(result, [](char character) { return character == ' ' || character == '\t'; });
  return result;
}

}  // namespace whittle
