#include "analysis/diff/side_by_side.h"

#include "analysis/pairing/source_lines.h"

namespace whittle {
namespace {

std::vector<Count> cost_by_line(const std::vector<LineCost>& costs, size_t lines) {
  std::vector<Count> result(lines + 1);
  for (const auto& [line, cost] : costs) {
    if (line <= lines) result[line] = cost;
  }
  return result;
}

}  // namespace

std::vector<AlignedLine> side_by_side(const Profile& before, const Profile& after, const FileChange& file) {
  if (!file.alignment && file.old_file != no_index && file.new_file != no_index) return {};
  const SourceLines old_lines(before, file.old_file);
  const SourceLines new_lines(after, file.new_file);
  const LineAlignment alignment = file.alignment.value_or(LineAlignment(old_lines.size(), new_lines.size()));
  const std::vector<Count> old_costs = cost_by_line(file.old_costs, old_lines.size());
  const std::vector<Count> new_costs = cost_by_line(file.new_costs, new_lines.size());

  std::vector<AlignedLine> rows;
  const auto add_row = [&](uint32_t old_line, uint32_t new_line) {
    rows.push_back(
        {old_line, new_line, old_lines[old_line], new_lines[new_line], {old_costs[old_line], new_costs[new_line]}});
  };
  const auto add_removed_after = [&](uint32_t line) {
    for (++line; old_lines.has(line) && alignment.new_of_old[line] == 0; ++line) add_row(line, 0);
  };
  add_removed_after(0);
  for (uint32_t line = 1; line <= new_lines.size(); ++line) {
    add_row(alignment.old_of_new[line], line);
    if (alignment.old_of_new[line] != 0) add_removed_after(alignment.old_of_new[line]);
  }
  return rows;
}

}  // namespace whittle
