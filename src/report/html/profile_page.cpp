// web/profile/data.js describes what is written here.

#include "report/html/profile_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/annotate/listing.h"
#include "analysis/rollup/call_graph.h"
#include "analysis/rollup/miss_rates.h"
#include "base/text.h"
#include "report/html/flame_tree.h"
#include "report/html/inlining.h"
#include "report/html/machine_code.h"
#include "report/html/profile_details.h"
#include "report/html/run_facts.h"
#include "report/profile/profile_text.h"

namespace whittle::html {
namespace {

class ProfilePage {
 public:
  ProfilePage(const Profile& profile, const ProfilePageStart& start)
      : profile_(profile),
        start_(start),
        measured_(start.measured != nullptr ? *start.measured : profile),
        frequencies_(frequencies_of(measured_)),
        source_(annotate_source(profile, Profile::default_event, line_details())),
        functions_(roll_up(profile)),
        merged_into_(source_functions(profile)) {
    number_functions();
    if (frequencies_) add_frequencies(functions_, profile, *frequencies_);
  }

  std::string render() {
    page_.add_table("request", [&](JsonWriter& json) {
      json.object([&] {
        json.field("function", position(start_.function == no_index ? no_index : function_of_[start_.function]));
        json.field("inclusive", start_.is_inclusive);
      });
    });
    const Page::Part main = page_.add_object([&](JsonWriter& json) {
      write_summary(json);
      json.key("functions").objects(functions_.rows, [&](const RollupRow& row) { write_function(json, row); });
      json.key("files").objects(source_.files, [&](const AnnotatedFile& file) { write_file(json, file); });
      write_counts(json.key("withoutFile"), source_.without_file);
      json.key("groups").objects(groupings(), [&](GroupBy by) { write_group(json, by); });
      json.field("lines", add_lines());
      json.field("code", add_machine_code(page_, profile_, function_of_, source_.file_of));
      json.field("calls", has_call_graph(profile_) ? std::optional(add_calls()) : std::nullopt);
      json.field("flame", has_call_graph(profile_) ? std::optional(add_flame()) : std::nullopt);
    });
    add_profile_details(page_, measured_, frequencies_, source_, functions_);
    return page_.render(profile_assets, main);
  }

 private:
  [[nodiscard]] LineDetails line_details() const {
    LineDetails details = frequencies_by_line(measured_, frequencies_);
    add_callees(details, profile_, start_.event);
    return details;
  }

  /// The page numbers functions by their rows in the rollup. One that has no cost and only appears on stacks gets an
  /// empty row.
  void number_functions() {
    function_of_.assign(profile_.functions.size(), no_index);
    for (Index row = 0; row < functions_.rows.size(); ++row) function_of_[functions_.rows[row].function] = row;
    for (Index index = 0; index < function_of_.size(); ++index) {
      if (merged_into_[index] != index) {
        function_of_[index] = function_of_[merged_into_[index]];
      } else if (function_of_[index] == no_index) {
        const Function& function = profile_.functions[index];
        function_of_[index] = functions_.rows.size();
        functions_.rows.push_back({source_name(profile_, index), index, function.file, function.object});
        functions_.rows.back().costs = functions_.self.size();
        functions_.self.add_row();
        if (functions_.inclusive) functions_.inclusive->add_row();
      }
    }
  }

  [[nodiscard]] Index file_of(Index file) const { return file == no_index ? no_index : source_.file_of[file]; }

  void write_summary(JsonWriter& json) const {
    json.field("command", shell_quoted(profile_.command));
    json.field("events", profile_.events);
    json.field("startEvent", start_.event);
    json.field("startView", start_.view);
    json.field("complete", profile_.complete);
    std::vector<std::string> warnings = profile_.warnings;
    if (const std::optional<std::string> problem = disassembly_problem(profile_)) {
      warnings.push_back(*problem + "; the machine code has only addresses and counts");
    }
    json.field("warnings", warnings);
    write_run_facts(json.key("facts"), profile_);
    const Costs totals = profile_.totals();
    write_counts(json.key("totals"), totals);
    json.key("missRates").objects(miss_rates(profile_, totals), [&](const MissRate& rate) {
      json.field("name", rate.description);
      write_count(json.key("references"), rate.references);
      write_count(json.key("misses"), rate.misses);
    });
  }

  void write_function(JsonWriter& json, const RollupRow& row) {
    std::string names(row.name);
    std::string remark;
    for (const Alias* alias : functions_.aliases_of(row)) {
      if (alias->is_indirect) continue;
      names += " and " + alias->name;
      remark += " and " + own_name(alias->name);
    }
    page_.short_names().add(names, row.name, remark);
    json.field("name", printable(names));
    json.field("file", position(file_of(row.file)));
    json.field("line", profile_.functions[row.function].line);
    json.field("object", row.object == no_index ? "" : printable(object_name(profile_.objects[row.object])));
    write_counts(json.key("self"), functions_.self[row.costs]);
    if (!functions_.inclusive) return;
    write_counts(json.key("inclusive"), (*functions_.inclusive)[row.costs]);
    write_count(json.key("calls"), row.calls.value_or(0));
    if (row.inclusive_at_least) json.field("atLeast", true);
  }

  void write_file(JsonWriter& json, const AnnotatedFile& file) {
    page_.classify_source(file.path);
    json.field("path", printable(file.path));
    json.field("stale", file.stale);
    json.field("text", file.text.size() == 0 ? std::nullopt : std::optional(page_.add_source(file.text)));
    write_counts(json.key("self"), file.total);
    json.key("originals").objects(file.originals, [&](const OriginalFile& original) {
      json.field("name", printable(original.name));
      write_counts(json.key("self"), original.costs);
      json.key("ranges").array([&] {
        for (const AmalgamationPart& part : file.parts) {
          if (part.name == original.name) json.value(std::vector{part.first_line, part.last_line});
        }
      });
    });
  }

  [[nodiscard]] std::vector<GroupBy> groupings() const {
    std::vector groups{GroupBy::object};
    if (!profile_.regions.empty()) groups.push_back(GroupBy::region);
    if (profile_.processes.size() > 1) groups.push_back(GroupBy::process);
    if (profile_.threads.size() > profile_.processes.size()) groups.push_back(GroupBy::thread);
    if (!profile_.system_calls.empty()) groups.push_back(GroupBy::syscall);
    return groups;
  }

  void write_group(JsonWriter& json, GroupBy by) const {
    const Rollup rollup = roll_up(profile_, {.by = by});
    json.field("by", group_names.at(static_cast<size_t>(by)));
    json.key("rows").objects(rollup.rows, [&](const RollupRow& row) {
      const auto [name, detail] = row_labels(profile_, by, row);
      json.field("name", printable(name));
      json.field("detail", printable(detail));
      write_counts(json.key("self"), rollup.self[row.costs]);
      if (row.calls) write_count(json.key("calls"), *row.calls);
    });
  }

  /// The cost of each function on each line, in the order of files and lines.
  Page::Part add_lines() {
    struct FunctionLine {
      Index file;
      uint32_t line;
      Index function;
      auto operator<=>(const FunctionLine&) const = default;
    };
    std::map<FunctionLine, Costs> costs;
    for (size_t site = 0; site < profile_.sites.size(); ++site) {
      const Frame& frame = profile_.frames[profile_.sites[site].frame];
      if (frame.file == no_index || frame.line == 0) continue;
      const FunctionLine place{file_of(frame.file), frame.line, function_of_[frame.function]};
      add_costs(costs.try_emplace(place, profile_.events.size()).first->second, profile_.site_costs[site]);
    }
    return page_.add_object([&](JsonWriter& json) {
      write_column(json, "file", costs, [](const auto& entry) { return entry.first.file; });
      write_column(json, "line", costs, [](const auto& entry) { return entry.first.line; });
      write_column(json, "function", costs, [](const auto& entry) { return entry.first.function; });
      write_cost_columns(json, "costs", profile_.events.size(), costs,
                         [](const auto& entry) { return std::span(entry.second); });
    });
  }

  Page::Part add_calls() {
    const std::vector<CallEdge> edges = call_graph(profile_, merged_into_).edges;
    return page_.add_object([&](JsonWriter& json) {
      write_column(json, "caller", edges, [&](const CallEdge& edge) { return function_of_[edge.caller]; });
      write_column(json, "callee", edges, [&](const CallEdge& edge) { return function_of_[edge.callee]; });
      json.key("calls").array([&] {
        for (const CallEdge& edge : edges) write_count(json, edge.calls);
      });
      write_cost_columns(json, "inclusive", profile_.events.size(), edges,
                         [](const CallEdge& edge) { return std::span(edge.inclusive); });
    });
  }

  Page::Part add_flame() {
    std::vector<size_t> events(profile_.events.size());
    std::iota(events.begin(), events.end(), 0);
    Inlining inlining(events.size());
    inlining.add(profile_, function_of_, events);
    page_.add_table("inlining", [&](JsonWriter& json) { inlining.write(json); });
    FlameTree tree(events.size());
    tree.add(profile_, function_of_, events);
    return tree.write(page_);
  }

  const Profile& profile_;
  ProfilePageStart start_;
  const Profile& measured_;
  std::optional<Frequencies> frequencies_;
  AnnotatedSource source_;
  Rollup functions_;
  std::vector<Index> merged_into_;
  std::vector<Index> function_of_;
  Page page_;
};

}  // namespace

std::string profile_page(const Profile& profile, const ProfilePageStart& start) {
  return ProfilePage(profile, start).render();
}

}  // namespace whittle::html
