#include "analysis/advice/words.h"

#include <algorithm>
#include <cmath>

#include "analysis/rollup/rollup.h"
#include "base/files.h"
#include "base/function_name.h"

namespace whittle {

std::string counted(Count number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string mean_text(double mean) {
  return mean < 10 ? fmt::format("{}", std::round(mean * 10) / 10) : with_commas(std::llround(mean));
}

std::string brief_name(std::string_view name) { return abbreviated_function(name, 32); }

std::string bytes_text(double mean) {
  const std::string number = mean_text(mean);
  return number + (number == "1" ? " byte" : " bytes");
}

std::string names_text(const std::set<std::string_view>& names) {
  std::string text;
  for (const std::string_view name : names) text += (text.empty() ? "" : " and ") + brief_name(name);
  return text;
}

std::string line_text(const Profile& profile, const OwnLine& line, const OwnLine& from) {
  if (line.file == no_index || line.line == 0) return brief_name(source_name(profile, line.function));
  if (line.file == from.file) return fmt::format("line {}", line.line);
  return fmt::format("{}:{}", Path(profile.files[line.file].path).filename().native(), line.line);
}

std::string busiest_lines(const Profile& profile, const std::map<OwnLine, Count>& counts, const OwnLine& from) {
  if (counts.size() == 1) return line_text(profile, counts.begin()->first, from);
  std::vector<std::pair<OwnLine, Count>> lines(counts.begin(), counts.end());
  std::ranges::stable_sort(lines, std::greater(), &std::pair<OwnLine, Count>::second);
  const auto text = [&](size_t rank) {
    return fmt::format("{} ({})", line_text(profile, lines[rank].first, from), with_commas(lines[rank].second));
  };
  if (lines.size() == 2) return fmt::format("{} and {}", text(0), text(1));
  return fmt::format("{}, {} and {} more", text(0), text(1), lines.size() - 2);
}

OwnLine busiest_line(const std::map<OwnLine, Count>& counts) {
  return std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

}  // namespace whittle
