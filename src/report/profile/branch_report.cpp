#include "report/profile/branch_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "analysis/rollup/own_code.h"
#include "base/text.h"
#include "report/profile/profile_json.h"
#include "report/profile/profile_text.h"
#include "report/profile/quickfix.h"

namespace whittle {

std::string trips_text(const BranchCounts& branch) {
  if (branch.loop_entries == 0) return "";
  const bool is_whole = branch.loop_trips % branch.loop_entries == 0 || branch.mean_trips() >= 1000;
  return is_whole ? with_commas(branch.loop_trips / branch.loop_entries) : fmt::format("{:.1f}", branch.mean_trips());
}

std::string branch_words(const BranchCounts& branch) {
  const std::string words =
      fmt::format("taken {} of {}", with_commas(branch.taken), with_commas(branch.taken + branch.not_taken));
  return branch.loop_entries == 0 ? words : fmt::format("{}, {} trips a loop", words, trips_text(branch));
}

void write_branch_counts(JsonWriter& json, const BranchCounts& branch) {
  json.field("taken", branch.taken);
  json.field("not_taken", branch.not_taken);
  if (branch.loop_entries == 0) return;
  json.key("loop").object([&] {
    json.field("entries", branch.loop_entries);
    json.field("trips", branch.loop_trips);
    json.field("mean_trips", branch.mean_trips());
  });
}

BranchReport::BranchReport(const Profile& profile, std::vector<BranchCounts> branches, bool only_own, size_t event)
    : profile_(profile),
      event_(event),
      branches_(std::move(branches)),
      own_frames_(only_own ? own_frames(profile) : std::vector<Index>()) {
  std::erase_if(branches_, [&](const BranchCounts& branch) { return frame_of(branch) == no_index; });
  std::ranges::stable_sort(branches_, std::greater(),
                           [&](const BranchCounts& branch) { return profile.site_costs[branch.site][event]; });
}

Index BranchReport::frame_of(const BranchCounts& branch) const {
  const Index frame = profile_.sites[branch.site].frame;
  return own_frames_.empty() ? frame : own_frames_[frame];
}

std::string BranchReport::text(size_t limit, const Terminal& terminal) const {
  if (branches_.empty()) return "  No branches were counted.\n";
  TextTable table({{profile_.events[event_], Align::right},
                   {"taken", Align::right},
                   {"not taken", Align::right},
                   {"rate", Align::right},
                   expendable(1, "trips"),
                   {"line", Align::left, true},
                   {"function", Align::left, true}});
  for (const BranchCounts& branch : branches_ | std::views::take(std::min(limit, branches_.size()))) {
    const auto [place, function] = frame_cells(profile_, frame_of(branch));
    table.add_row({event_ == Profile::default_event ? "" : with_commas(profile_.site_costs[branch.site][event_]),
                   with_commas(branch.taken), with_commas(branch.not_taken),
                   share_text(branch.taken, branch.taken + branch.not_taken), trips_text(branch), place, function});
  }
  if (branches_.size() > limit) table.add_row({"", "", "", "", "", more_cell(branches_.size() - limit)});
  return table.render(terminal, 2);
}

std::string BranchReport::quickfix(size_t limit) const {
  std::string text;
  for (const BranchCounts& branch : branches_) {
    const Frame& frame = profile_.frames[frame_of(branch)];
    if (frame.file == no_index || frame.line == 0) continue;
    if (limit-- == 0) break;
    text += quickfix_line(profile_, frame.file, frame.line, branch_words(branch));
  }
  return text;
}

void BranchReport::write_rows(JsonWriter& json) const {
  json.objects(branches_, [&](const BranchCounts& branch) {
    write_frame_fields(json, profile_, frame_of(branch));
    json.field("address", fmt::format("{:#x}", value(profile_.sites[branch.site].address)));
    write_branch_counts(json, branch);
    json.key("self").costs(profile_.events, profile_.site_costs[branch.site]);
  });
}

}  // namespace whittle
