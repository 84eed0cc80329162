#include "report/profile/heap_report.h"

#include <fmt/core.h>

#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "report/profile/profile_json.h"
#include "report/profile/profile_text.h"
#include "report/profile/quickfix.h"

namespace whittle {
namespace {

std::string unless_zero(Count count) { return count == 0 ? "" : with_commas(count); }

void write_allocation_counts(JsonWriter& json, const HeapCounts& counts) {
  json.field("short_lived", counts.short_lived);
  json.field("regrown", counts.regrown);
  json.field("bytes_added", counts.bytes_added);
  json.field("blocks_at_peak", counts.blocks_at_peak);
  json.field("bytes_at_peak", counts.bytes_at_peak);
  json.field("blocks_left", counts.blocks_left);
  json.field("bytes_left", counts.bytes_left);
}

void write_sizes(JsonWriter& json, const HeapCounts& counts) {
  json.key("sizes").array([&] {
    for (size_t size = 0; size < counts.calls_by_size.size(); ++size) {
      if (counts.calls_by_size[size] == 0) continue;
      json.object([&] {
        json.field("up_to", size < size_class_limits.size() ? std::optional(size_class_limits[size]) : std::nullopt);
        json.field("calls", counts.calls_by_size[size]);
      });
    }
  });
}

}  // namespace

std::string_view action_name(HeapAction action) {
  constexpr std::array names{"allocation", "memcpy", "memset", "memcmp", "read", "write"};
  return names.at(static_cast<size_t>(action));
}

std::string usual_size_text(const HeapCounts& counts) {
  if (counts.calls == 1) return with_commas(counts.bytes);
  const size_t usual = std::ranges::max_element(counts.calls_by_size) - counts.calls_by_size.begin();
  if (usual == 0) return "0";
  const auto below = static_cast<Count>(size_class_limits[usual - 1]);
  if (usual == size_class_limits.size()) return "over " + with_commas(below);
  const auto limit = static_cast<Count>(size_class_limits[usual]);
  const bool are_all_at_limit = counts.calls_by_size[usual] == counts.calls && counts.bytes / counts.calls == limit;
  return are_all_at_limit ? with_commas(limit) : fmt::format("{} to {}", with_commas(below + 1), with_commas(limit));
}

void write_heap_field(JsonWriter& json, const Profile& profile) {
  if (!profile.heap) return;
  HeapCounts all;
  for (const HeapUse& use : profile.heap->uses) all += use.counts;
  json.key("heap").object([&] {
    json.field("peak", profile.heap->peak);
    write_allocation_counts(json, all);
  });
}

HeapReport::HeapReport(const Profile& profile, Of what, std::string_view event) : profile_(profile), what_(what) {
  if (!profile.heap) throw bad_input("the profile has no allocations or copies; run again with --heap");
  auto order = &HeapCounts::calls;
  if (event == name_of("Bytes"_event)) order = &HeapCounts::bytes;
  if (event == peak_name && what == Of::copies) throw bad_input("copies have no {}; sort them by Bytes", peak_name);
  if (event == peak_name) order = &HeapCounts::bytes_at_peak;
  rows_ = what == Of::allocations ? allocations_by_line(profile, order) : copies_by_line(profile, order);
}

std::string_view HeapReport::advice() const {
  const bool helps = profile_.call_nodes.empty() && !std::ranges::all_of(rows_ | std::views::take(3), &HeapRow::is_own);
  return helps ? "\nRun with --calls too, and the calls that libraries make go to your lines that led there.\n" : "";
}

std::string HeapReport::text(size_t limit, const Terminal& terminal) const {
  const bool allocates = what_ == Of::allocations;
  if (rows_.empty()) return allocates ? "  No allocations were counted.\n" : "  No copies were counted.\n";
  TextTable table({{allocates ? "Allocs" : "calls", Align::right},
                   {allocates ? "Bytes" : "bytes", Align::right},
                   expendable(3, "usual size"),
                   {"at peak", Align::right},
                   expendable(1, "short-lived"),
                   expendable(2, "regrown"),
                   {"of"},
                   {"line", Align::left, true},
                   {"function", Align::left, true}});
  HeapCounts rest;
  for (size_t rank = 0; rank < rows_.size(); ++rank) {
    const auto& [action, frame, is_own, counts] = rows_[rank];
    if (rank >= limit) {
      rest += counts;
      continue;
    }
    const auto [place, function] = frame_cells(profile_, frame);
    table.add_row({with_commas(counts.calls), with_commas(counts.bytes), usual_size_text(counts),
                   unless_zero(counts.bytes_at_peak), unless_zero(counts.short_lived), unless_zero(counts.regrown),
                   std::string(allocates ? "" : action_name(action)), place, function});
  }
  if (rows_.size() > limit) {
    const auto dim = [](Count count) { return Cell(unless_zero(count), Colour::dim); };
    table.add_row({dim(rest.calls), dim(rest.bytes), "", dim(rest.bytes_at_peak), dim(rest.short_lived),
                   dim(rest.regrown), "", more_cell(rows_.size() - limit)});
  }
  return table.render(terminal, 2).append(advice());
}

std::string HeapReport::quickfix(size_t limit) const {
  std::string text;
  for (const auto& [action, index, is_own, counts] : rows_) {
    const Frame frame = index == no_index ? Frame() : profile_.frames[index];
    if (frame.file == no_index || frame.line == 0) continue;
    if (limit-- == 0) break;
    std::string message = fmt::format("{}: {} call{}, {} bytes", action_name(action), with_commas(counts.calls),
                                      counts.calls == 1 ? "" : "s", with_commas(counts.bytes));
    if (counts.bytes_at_peak != 0) message += fmt::format(", {} at the peak", with_commas(counts.bytes_at_peak));
    if (counts.short_lived != 0) message += fmt::format(", {} short-lived", with_commas(counts.short_lived));
    text += quickfix_line(profile_, frame.file, frame.line, message);
  }
  return text;
}

void HeapReport::write_rows(JsonWriter& json) const {
  json.objects(rows_, [&](const HeapRow& row) {
    write_frame_fields(json, profile_, row.frame);
    json.field("of", action_name(row.action));
    json.field("calls", row.counts.calls);
    json.field("bytes", row.counts.bytes);
    write_sizes(json, row.counts);
    if (what_ == Of::allocations) write_allocation_counts(json, row.counts);
  });
}

}  // namespace whittle
