#include "report/profile/quickfix.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "output/terminal.h"

namespace whittle {

std::string quickfix_line(const Profile& profile, Index file, uint32_t line, std::string_view message) {
  if (file == no_index || line == 0) return "";
  std::error_code error;
  const std::string folder = std::filesystem::current_path(error).native() + '/';
  std::string_view path = profile.files[file].path;
  if (path.starts_with(folder)) path.remove_prefix(folder.size());
  return fmt::format("{}:{}: {}\n", printable(path), line, printable(message));
}

std::string rollup_quickfix(const Profile& profile, const Rollup& rollup, size_t limit) {
  const size_t event = rollup.order_event;
  const Count total = profile.totals()[event];
  std::string text;
  for (const RollupRow& row : rollup.rows) {
    const uint32_t line = rollup.by == GroupBy::line ? row.line : profile.functions[row.function].line;
    if (row.file == no_index || line == 0) continue;
    if (limit-- == 0) break;
    const Count self = rollup.self[row.costs][event];
    std::string message = fmt::format("{} {} ({})", with_commas(self), rollup.events[event], share_text(self, total));
    if (rollup.inclusive) message += fmt::format(", {} inclusive", with_commas((*rollup.inclusive)[row.costs][event]));
    text += quickfix_line(profile, row.file, line, fmt::format("{} in {}", message, row.name));
  }
  return text;
}

std::string diff_quickfix(const Profile& before, const Profile& after, const ProfileDiff& diff, size_t limit) {
  std::map<std::string_view, const FileChange*> files;
  for (const FileChange& file : diff.files) files.emplace(file.path, &file);
  std::string text;
  for (const LineChange& line : diff.lines) {
    if (line.old_line == 0 && line.new_line == 0) continue;
    if (limit-- == 0) break;
    const FileChange& file = *files.at(line.file);
    const bool is_in_new = file.new_file != no_index;
    const Count delta = line.cost.delta();
    const std::string message = fmt::format("{}{} {} in {}{}", delta > 0 ? "+" : "", with_commas(delta), diff.event,
                                            line.function, line.new_line == 0 ? " (its old line)" : "");
    text += quickfix_line(is_in_new ? after : before, is_in_new ? file.new_file : file.old_file,
                          line.new_line != 0 ? line.new_line : line.old_line, message);
  }
  return text;
}

}  // namespace whittle
