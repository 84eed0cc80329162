#include "report/html/profile_details.h"

#include <algorithm>

#include "analysis/rollup/own_code.h"
#include "base/text.h"
#include "report/profile/branch_report.h"
#include "report/profile/heap_report.h"

namespace whittle::html {
namespace {

/// A template's line may have thousands of branches or callees, and nobody reads past the busiest.
constexpr size_t most_for_a_line = 12;
constexpr size_t most_branches = 20'000;

std::vector<BranchCounts> busiest(std::vector<BranchCounts> branches, size_t most) {
  std::ranges::stable_sort(branches, std::greater(),
                           [](const BranchCounts& each) { return each.taken + each.not_taken; });
  branches.resize(std::min(branches.size(), most));
  return branches;
}

void write_branch(JsonWriter& json, const BranchCounts& branch) {
  write_count(json.key("taken"), branch.taken);
  write_count(json.key("notTaken"), branch.not_taken);
  if (branch.loop_entries != 0) json.field("trips", trips_text(branch));
}

class DetailsWriter {
 public:
  DetailsWriter(Page& page, const Profile& profile, const AnnotatedSource& source)
      : page_(page), profile_(profile), source_(source), own_(own_frames(profile)) {}

  [[nodiscard]] std::optional<Page::Part> add_file(const AnnotatedFile& file) const {
    if (file.details.empty()) return std::nullopt;
    return page_.add_object([&](JsonWriter& json) {
      for (const auto& [line, detail] : file.details) {
        // Of a file that has no text, only the lines that ran are shown.
        if (file.text.size() != 0 || detail.runs != 0)
          json.key(std::to_string(line)).object([&, &detail = detail] { write_line(json, detail); });
      }
    });
  }

  void write_branches(JsonWriter& json, const std::vector<BranchCounts>& all) const {
    write_list(json, "branches", busiest(all, most_branches), [&](JsonWriter& row, const BranchCounts& branch) {
      write_place(row, profile_.sites[branch.site].frame);
      write_branch(row, branch);
    });
  }

  void write_heap_rows(JsonWriter& json, std::string_view name, const std::vector<HeapRow>& rows) const {
    write_list(json, name, rows, [&](JsonWriter& row, const HeapRow& use) {
      write_place(row, use.frame);
      row.field("of", action_name(use.action));
      row.field("usualSize", usual_size_text(use.counts));
      write_count(row.key("calls"), use.counts.calls);
      write_count(row.key("bytes"), use.counts.bytes);
      write_count(row.key("atPeak"), use.counts.bytes_at_peak);
      write_count(row.key("shortLived"), use.counts.short_lived);
      write_count(row.key("regrown"), use.counts.regrown);
    });
  }

 private:
  void write_list(JsonWriter& json, std::string_view name, const auto& rows, const auto& write_row) const {
    json.key(name).object([&] {
      json.field("count", rows.size());
      json.field("part", page_.add_object([&](JsonWriter& part) {
        part.key("rows").objects(rows, [&](const auto& row) { write_row(part, row); });
      }));
    });
  }

  void write_place(JsonWriter& json, Index index) const {
    const Frame frame = index == no_index ? Frame() : profile_.frames[index];
    const std::string_view name =
        index == no_index ? "(outside what was counted)" : source_name(profile_, frame.function);
    json.field("name", printable(name));
    json.field("file", position(frame.file == no_index ? no_index : source_.file_of[frame.file]));
    json.field("line", frame.line);
    if (index != no_index && own_[index] == index) json.field("isOwn", true);
  }

  void write_line(JsonWriter& json, const LineDetail& detail) const {
    if (detail.runs) write_count(json.key("runs"), *detail.runs);
    if (!detail.branches.empty()) {
      json.key("branches").objects(busiest(detail.branches, most_for_a_line), [&](const BranchCounts& each) {
        write_branch(json, each);
      });
    }
    if (detail.callees.empty()) return;
    Costs all(detail.callees.front().cost.size());
    for (const LineCallee& callee : detail.callees) add_costs(all, callee.cost);
    write_counts(json.key("inCalls"), all);
    const std::span shown = std::span(detail.callees).first(std::min(detail.callees.size(), most_for_a_line));
    json.key("callees").objects(shown, [&](const LineCallee& callee) {
      page_.short_names().add(std::string(callee.name));
      json.field("name", printable(callee.name));
      write_count(json.key("calls"), callee.calls);
      write_counts(json.key("cost"), callee.cost);
      if (callee.is_recursive) json.field("isRecursive", true);
    });
  }

  Page& page_;
  const Profile& profile_;
  const AnnotatedSource& source_;
  const std::vector<Index> own_;
};

}  // namespace

void add_profile_details(Page& page, const Profile& measured, const std::optional<Frequencies>& frequencies,
                         const AnnotatedSource& source, const Rollup& functions) {
  const DetailsWriter writer(page, measured, source);
  page.add_table("details", [&](JsonWriter& json) {
    json.object([&] {
      write_column(json, "files", source.files, [&](const AnnotatedFile& file) { return writer.add_file(file); });
      if (frequencies) {
        json.key("entries").array([&] {
          for (const RollupRow& row : functions.rows) {
            json.array([&] {
              write_count(json, row.runs.value_or(0));
              json.value(row.runs_are_inferred);
            });
          }
        });
        writer.write_branches(json, frequencies->branches);
      }
      if (!measured.heap) return;
      write_count(json.key("peak"), measured.heap->peak);
      writer.write_heap_rows(json, "allocations", allocations_by_line(measured, &HeapCounts::calls));
      writer.write_heap_rows(json, "copies", copies_by_line(measured, &HeapCounts::calls));
    });
  });
}

}  // namespace whittle::html
