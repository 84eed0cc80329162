#include "analysis/annotate/annotated_source.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/pairing/pair_files.h"
#include "base/files.h"

namespace whittle {
namespace {

void roll_up_originals(AnnotatedFile& file, size_t event) {
  file.parts = amalgamation_parts(file.text);
  if (file.parts.empty()) return;
  std::map<std::string_view, Costs> costs_by_name;
  for (size_t row = 0; row < file.lines.size(); ++row) {
    const auto part = std::ranges::lower_bound(file.parts, file.lines[row], {}, &AmalgamationPart::last_line);
    const std::string_view name = part == file.parts.end() || file.lines[row] == 0 ? "" : part->name;
    add_costs(costs_by_name.try_emplace(name, file.total.size()).first->second, file.line_costs[row]);
  }
  for (auto& [name, costs] : costs_by_name) file.originals.push_back({name, std::move(costs)});
  std::ranges::stable_sort(file.originals, std::greater(), [&](const OriginalFile& part) { return part.costs[event]; });
}

/// Two spellings of one path may both have the line.
void add_detail(LineDetail& sum, LineDetail more) {
  if (more.runs) sum.runs = sum.runs.value_or(0) + *more.runs;
  std::ranges::move(more.branches, std::back_inserter(sum.branches));
  std::ranges::move(more.callees, std::back_inserter(sum.callees));
}

}  // namespace

std::span<const Count> AnnotatedFile::costs_of(uint32_t line) const {
  const auto found = std::ranges::lower_bound(lines, line);
  return found == lines.end() || *found != line ? std::span<const Count>() : line_costs[found - lines.begin()];
}

const LineDetail& AnnotatedFile::detail_of(uint32_t line) const {
  static const LineDetail none;
  const auto found = details.find(line);
  return found == details.end() ? none : found->second;
}

std::vector<uint32_t> AnnotatedFile::shown_lines() const {
  std::vector<uint32_t> result;
  for (const auto& [first, last] : shown) {
    for (uint32_t line = first; line <= std::min(last, text.size()); ++line) result.push_back(line);
    const auto past_text = std::ranges::lower_bound(lines, std::max(first, text.size() + 1));
    result.insert(result.end(), past_text, std::upper_bound(past_text, lines.end(), last));
  }
  return result;
}

AnnotatedSource annotate_source(const Profile& profile, size_t event, LineDetails details) {
  const size_t events = profile.events.size();
  AnnotatedSource source{.file_of = std::vector<Index>(profile.files.size()), .without_file = Costs(events)};
  const std::vector<std::string> paths = checkout_paths(profile);
  const auto full_path = [&](Index file) { return Path(profile.files[file].path).lexically_normal().string(); };
  for (const std::vector<Index>& spellings : group_entries(profile.files.size(), full_path)) {
    for (const Index file : spellings) source.file_of[file] = source.files.size();
    const Index file = spellings.front();
    source.files.push_back({paths[file],
                            full_path(file),
                            profile.files[file].stale,
                            SourceLines(profile, file),
                            Costs(events),
                            {},
                            CostTable(events)});
  }

  const auto place = [&](Index site) {
    const Frame& frame = profile.frames[profile.sites[site].frame];
    return std::pair(frame.file == no_index ? no_index : source.file_of[frame.file], frame.line);
  };
  std::vector<Index> sites(profile.sites.size());
  std::iota(sites.begin(), sites.end(), 0);
  std::ranges::sort(sites, {}, place);
  for (const Index site : sites) {
    const auto [index, line] = place(site);
    add_costs(index == no_index ? source.without_file : source.files[index].total, profile.site_costs[site]);
    if (index == no_index) continue;
    AnnotatedFile& file = source.files[index];
    if (file.lines.empty() || file.lines.back() != line) {
      file.lines.push_back(line);
      file.line_costs.add_row();
    }
    add_costs(file.line_costs[file.lines.size() - 1], profile.site_costs[site]);
  }
  for (AnnotatedFile& file : source.files) roll_up_originals(file, event);
  for (auto& [place, detail] : details)
    add_detail(source.files[source.file_of[place.file]].details[place.line], std::move(detail));
  return source;
}

}  // namespace whittle
