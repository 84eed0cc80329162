// web/diff/data.js describes what is written here.

#include "report/html/diff_page.h"

#include <algorithm>
#include <map>

#include "analysis/diff/side_by_side.h"
#include "analysis/pairing/pair_files.h"
#include "analysis/rollup/call_graph.h"
#include "base/text.h"
#include "output/terminal.h"
#include "report/diff/diff_report.h"
#include "report/html/flame_tree.h"
#include "report/html/inlining.h"
#include "report/html/run_facts.h"

namespace whittle::html {
namespace {

void write_sides(JsonWriter& json, const Change& change) {
  write_count(json.key("before"), change.before);
  write_count(json.key("after"), change.after);
}

Count& on_side(Change& change, Side side) { return side == old_side ? change.before : change.after; }

/// Rows in which both line numbers count up, or one does while the other is absent.
struct RowRun {
  uint32_t old_line;
  uint32_t new_line;
  uint32_t length;
};

std::vector<RowRun> runs_of(const std::vector<AlignedLine>& rows) {
  std::vector<RowRun> runs;
  for (const AlignedLine& row : rows) {
    const auto continues = [&](uint32_t first, uint32_t line) {
      return line == (first == 0 ? 0 : first + runs.back().length);
    };
    if (runs.empty() || !continues(runs.back().old_line, row.old_line) ||
        !continues(runs.back().new_line, row.new_line)) {
      runs.push_back({row.old_line, row.new_line, 0});
    }
    ++runs.back().length;
  }
  return runs;
}

/// A change of indentation alone does not count as an edit.
bool is_edited(const AlignedLine& row) {
  return row.old_line == 0 || row.new_line == 0 ||
         without_indentation(row.old_text) != without_indentation(row.new_text);
}

class DiffWriter {
 public:
  DiffWriter(Page& page, const ProfilePair& profiles, const ProfileDiff& diff)
      : page_(page), profiles_(profiles), diff_(diff), bytes_run_(diff.functions.size()) {
    for (const Side side : both_sides) {
      const Profile& profile = *profiles[side];
      function_of_[side].resize(profile.functions.size());
      for (Index row = 0; row < diff.functions.size(); ++row) {
        const FunctionChange& function = diff.functions[row];
        for (const Index index : side == old_side ? function.old_functions : function.new_functions) {
          function_of_[side][index] = row;
        }
      }
      for (const Site& site : profile.sites) {
        on_side(bytes_run_[function_of_[side][profile.frames[site.frame].function]], side) += site.length;
      }
    }
  }

  /// `benchmark` is the diff's position among those of the page.
  void write(JsonWriter& json, size_t benchmark) {
    introduce_names();
    json.field("event", diff_.event);
    json.key("events").objects(diff_.events, [&](const EventChange& event) {
      json.field("name", event.event);
      write_sides(json, event.total);
    });
    if (diff_.code_size) json.key("codeSize").object([&] { write_sides(json, *diff_.code_size); });
    json.field("comparable", diff_.mismatches.empty() && diff_.complete);
    write_run_facts(json.key("oldFacts"), *profiles_[old_side]);
    write_run_facts(json.key("newFacts"), *profiles_[new_side]);
    json.key("functions").array([&] {
      for (Index row = 0; row < diff_.functions.size(); ++row) json.object([&] { write_function(json, row); });
    });
    json.key("lines").objects(diff_.lines, [&](const LineChange& line) { write_line(json, line); });
    json.key("regions").objects(diff_.regions, [&](const RegionChange& region) {
      json.field("name", printable(region.name));
      write_sides(json, region.cost);
    });
    write_files(json);
    write_sizes(json);
    json.field("flame", add_flame(benchmark));
  }

 private:
  void introduce_names() {
    for (const FunctionChange& function : diff_.functions) {
      const std::string text = function_name_text(function);
      const std::string remark = text == function.name ? "" : renaming_text("", own_name(function.old_name));
      page_.short_names().add(text, function.name, remark);
    }
    for (const LineChange& line : diff_.lines) page_.short_names().add(line.function);
    for (const FileChange& file : diff_.files) page_.classify_source(file.path);
  }

  void write_function(JsonWriter& json, Index row) const {
    const FunctionChange& function = diff_.functions[row];
    const auto definition = [&](Side side, const std::vector<Index>& members) {
      return members.empty() ? 0 : profiles_[side]->functions[members.front()].line;
    };
    json.field("name", printable(function_name_text(function)));
    json.field("file", printable(function.file));
    json.field("object", printable(function.object));
    json.field("oldLine", definition(old_side, function.old_functions));
    json.field("newLine", definition(new_side, function.new_functions));
    json.field("why", call_change_text(function));
    write_sides(json, function.cost);
    json.key("bytesRun").object([&] { write_sides(json, bytes_run_[row]); });
  }

  static void write_line(JsonWriter& json, const LineChange& line) {
    json.field("file", printable(line.file));
    json.field("function", printable(line.function));
    json.field("oldLine", line.old_line);
    json.field("newLine", line.new_line);
    json.field("text", printable(line.text));
    json.field("edit", line_edit_text(line));
    write_sides(json, line.cost);
  }

  /// A file in which neither text nor cost changed is left out.
  void write_files(JsonWriter& json) {
    json.key("files").array([&] {
      for (const FileChange& file : diff_.files) {
        const std::vector<AlignedLine> rows = side_by_side(*profiles_[old_side], *profiles_[new_side], file);
        const auto differs = [](const AlignedLine& row) { return is_edited(row) || row.cost.delta() != 0; };
        if (file.cost.delta() == 0 && std::ranges::none_of(rows, differs)) continue;
        json.object([&] {
          json.field("path", printable(file.path));
          json.field("oldPath", printable(file.old_path));
          write_sides(json, file.cost);
          json.field("editedLines", std::ranges::count_if(rows, is_edited));
          json.field("source", rows.empty() ? std::nullopt : std::optional(add_source(file, rows)));
        });
      }
    });
  }

  /// The new text is stored whole, and of the old only what differs.
  Page::Part add_source(const FileChange& file, const std::vector<AlignedLine>& rows) {
    std::vector<Index> rewritten;
    std::vector<Index> ran;
    for (Index row = 0; row < rows.size(); ++row) {
      if (rows[row].old_line != 0 && rows[row].old_text != rows[row].new_text) rewritten.push_back(row);
      if (rows[row].cost != Change()) ran.push_back(row);
    }
    return page_.add_object([&](JsonWriter& json) {
      json.field("newText", page_.add_source(SourceLines(*profiles_[new_side], file.new_file)));
      write_column(json, "runs", runs_of(rows),
                   [](const RowRun& run) { return std::vector{run.old_line, run.new_line, run.length}; });
      json.field("rewritten", rewritten);
      write_column(json, "oldText", rewritten, [&](Index row) { return printable(rows[row].old_text); });
      json.field("ran", ran);
      write_cost_columns(json, "costs", 2, ran,
                         [&](Index row) { return std::array{rows[row].cost.before, rows[row].cost.after}; });
    });
  }

  /// Objects pair up by name, and the two programs whatever they are called.
  void write_sizes(JsonWriter& json) const {
    std::map<std::string, Sides<const Object*>> pairs;
    for (const Side side : both_sides) {
      for (const Object& object : profiles_[side]->objects) {
        const bool is_command = &object == &profiles_[side]->objects.front();
        if (object.sizes) pairs[is_command ? "" : std::string(object_name(object))][side] = &object;
      }
    }
    json.key("sizes").objects(pairs, [&](const auto& entry) {
      const auto& [before, after] = entry.second;
      json.field("name", printable(object_name(after ? *after : *before)));
      const LoadedSizes old_sizes = before ? *before->sizes : LoadedSizes();
      const LoadedSizes new_sizes = after ? *after->sizes : LoadedSizes();
      json.key("text").object([&] { write_sides(json, {old_sizes.text, new_sizes.text}); });
      json.key("data").object([&] { write_sides(json, {old_sizes.data, new_sizes.data}); });
      json.key("bss").object([&] { write_sides(json, {old_sizes.bss, new_sizes.bss}); });
    });
  }

  std::optional<Page::Part> add_flame(size_t benchmark) {
    if (!has_call_graph(*profiles_[old_side]) || !has_call_graph(*profiles_[new_side])) return std::nullopt;
    FlameTree tree(both_sides.size());
    Inlining inlining(both_sides.size());
    for (const Side side : both_sides) {
      const std::array events{*profiles_[side]->find_event(diff_.event)};
      tree.add(*profiles_[side], function_of_[side], events, side);
      inlining.add(*profiles_[side], function_of_[side], events, side);
    }
    page_.add_table("inlining-" + std::to_string(benchmark), [&](JsonWriter& json) { inlining.write(json); });
    tree.measure_change();
    return tree.write(page_);
  }

  Page& page_;
  ProfilePair profiles_;
  const ProfileDiff& diff_;
  Sides<std::vector<Index>> function_of_;  // A row of `diff_.functions` for each of a profile's.
  std::vector<Change> bytes_run_;
};

}  // namespace

void DiffPage::add(const std::string& benchmark, const Profile& before, const Profile& after, const ProfileDiff& diff) {
  DiffWriter writer(page_, {&before, &after}, diff);
  const Page::Part part = page_.add_object([&](JsonWriter& json) { writer.write(json, benchmarks_.size()); });
  benchmarks_.push_back({benchmark, diff.total, part});
}

std::string DiffPage::render(const std::vector<std::string>& warnings) {
  const Page::Part main = page_.add_object([&](JsonWriter& json) {
    json.field("oldLabel", printable(old_label_));
    json.field("newLabel", printable(new_label_));
    json.field("warnings", warnings);
    json.key("benchmarks").objects(benchmarks_, [&](const Benchmark& benchmark) {
      json.field("name", printable(benchmark.name));
      write_sides(json, benchmark.total);
      json.field("part", benchmark.part);
    });
  });
  return page_.render(diff_assets, main);
}

}  // namespace whittle::html
