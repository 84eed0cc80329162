#include "measure/harnesses/go_sources.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"

namespace whittle {
namespace {

using Lines = std::vector<std::string>;

bool divides_iterations(const std::string& line) {
  const std::string code = absl::StrReplaceAll(line.substr(0, line.find("//")), {{" ", ""}, {")", ""}});
  return absl::StrContains(code, "b.N/") || absl::StrContains(code, "b.N>>");
}

/// The first such line of the function that holds this one, or 0. gofmt puts only a function's ends at the margin.
size_t dividing_line_around(const Lines& lines, size_t line) {
  size_t at = std::min(line, lines.size()) - 1;
  while (at > 0 && !lines[at].starts_with("func ")) --at;
  for (; at < lines.size() && !lines[at].starts_with('}'); ++at) {
    if (divides_iterations(lines[at])) return at + 1;
  }
  return 0;
}

}  // namespace

void warn_of_divided_iterations(Profile& profile, uint32_t iterations) {
  constexpr uint32_t enough = 10'000;
  if (iterations >= enough) return;
  std::map<Index, Lines> lines_by_file;
  std::set<Index> functions;
  std::set<std::string> places;
  for (const Frame& frame : profile.frames) {
    if (frame.file == no_index || frame.line == 0) continue;
    const SourceFile& file = profile.files[frame.file];
    if (!file.path.ends_with("_test.go") || !file.text || !functions.insert(frame.function).second) continue;
    Lines& lines = lines_by_file[frame.file];
    if (lines.empty()) lines = absl::StrSplit(*file.text, '\n');
    if (const size_t line = dividing_line_around(lines, frame.line); line != 0) {
      places.insert(fmt::format("{}:{}", Path(file.path).filename().native(), line));
    }
  }
  for (const std::string& place : places) {
    profile.warnings.push_back(fmt::format(
        "{} divides b.N, so in {} iterations that benchmark may do none of its work; run it with --iterations {}",
        place, iterations, enough));
  }
}

}  // namespace whittle
