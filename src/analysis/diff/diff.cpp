#include "analysis/diff/diff.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/diff/comparability.h"
#include "analysis/pairing/pair_functions.h"
#include "analysis/pairing/pair_lines.h"
#include "analysis/pairing/stable_name.h"
#include "analysis/rollup/call_graph.h"
#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/cases.h"
#include "analysis/rollup/derived_events.h"
#include "analysis/rollup/inclusive.h"
#include "analysis/rollup/rollup.h"
#include "base/error.h"
#include "base/files.h"
#include "base/function_name.h"

namespace whittle {
namespace {

Count& on_side(Change& change, Side side) { return side == old_side ? change.before : change.after; }

/// Rows that tie keep their order, which is that of the source.
template <typename Row>
void sort_largest_first(std::vector<Row>& rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return std::abs(row.cost.delta()); });
}

template <typename Row>
std::span<const Row> changed_rows(const std::vector<Row>& rows) {
  return {rows.begin(), std::ranges::find(rows, 0, [](const Row& row) { return row.cost.delta(); })};
}

/// Merges the entries for each line. The merged line is named after its costliest function.
std::vector<RanLine> merge_lines(std::vector<RanLine> entries) {
  std::ranges::stable_sort(entries, {}, [](const RanLine& ran) { return std::pair(ran.file, ran.line); });
  std::vector<RanLine> merged;
  Count largest = 0;
  for (const RanLine& entry : entries) {
    if (merged.empty() || merged.back().file != entry.file || merged.back().line != entry.line) {
      merged.push_back({entry.file, entry.line});
      largest = -1;
    }
    merged.back().cost += entry.cost;
    if (std::abs(entry.cost) > largest) merged.back().function = entry.function;
    largest = std::max(largest, std::abs(entry.cost));
  }
  return merged;
}

std::vector<std::string> folded_into(const Profile& profile, const std::vector<Index>& functions) {
  std::vector<std::string> names;
  for (const Index function : functions) {
    for (const Alias& alias : profile.aliases_of(function)) {
      if (!alias.is_indirect) names.push_back(alias.name);
    }
  }
  return names;
}

class Differ {
 public:
  Differ(const ProfilePair& profiles, ProfileDiff& result)
      : profiles_(profiles),
        result_(result),
        files_(pair_files(profiles)),
        functions_(pair_functions(profiles, files_)),
        paths_{checkout_paths(*profiles[old_side]), checkout_paths(*profiles[new_side])} {}

  void subtract(const Sides<size_t>& events) {
    name_files();
    name_functions();
    for (const Side side : both_sides) charge_costs(side, events[side]);
    if (has_call_graph(*profiles_[old_side]) && has_call_graph(*profiles_[new_side])) count_calls();
    list_changed_lines();

    for (Index pair = 0; pair < files_.texts.size(); ++pair) {
      result_.files[pair].alignment = std::move(files_.texts[pair].alignment);
    }
    if (without_file_ != Change()) result_.files.push_back({.cost = without_file_});
    sort_largest_first(result_.files);
    sort_largest_first(result_.functions);
    sort_largest_first(result_.lines);
  }

 private:
  void name_files() {
    for (Index pair = 0; pair < files_.members.size(); ++pair) {
      FileChange file{.old_file = files_.first(pair, old_side), .new_file = files_.first(pair, new_side)};
      file.path = file.new_file != no_index ? paths_[new_side][file.new_file] : paths_[old_side][file.old_file];
      if (file.old_file != no_index && Path(paths_[old_side][file.old_file]).filename() != Path(file.path).filename()) {
        file.old_path = paths_[old_side][file.old_file];
      }
      result_.files.push_back(std::move(file));
    }
  }

  void name_functions() {
    for (const auto& members : functions_.members) {
      const Side side = members[new_side].empty() ? old_side : new_side;
      const Function& function = profiles_[side]->functions[members[side].front()];
      const std::string name = stable_name(*profiles_[side], members[side].front());
      const std::string old_name =
          members[old_side].empty() ? name : stable_name(*profiles_[old_side], members[old_side].front());
      result_.functions.push_back({
          .name = name,
          .old_name = old_name == name ? "" : old_name,
          .file = function.file == no_index ? "" : result_.files[files_.pair_of[side][function.file]].path,
          .object = object_name_of(*profiles_[side], function),
          .old_functions = members[old_side],
          .new_functions = members[new_side],
          .old_folded = folded_into(*profiles_[old_side], members[old_side]),
          .new_folded = folded_into(*profiles_[new_side], members[new_side]),
      });
    }
  }

  /// Each instruction goes to its innermost frame, so inlined code counts for its source function.
  void charge_costs(Side side, size_t event) {
    const Profile& profile = *profiles_[side];
    std::vector<std::optional<Count>> frame_costs(profile.frames.size());
    for (size_t site = 0; site < profile.sites.size(); ++site) {
      std::optional<Count>& cost = frame_costs[profile.sites[site].frame];
      cost = cost.value_or(0) + profile.site_costs[site][event];
    }
    const CostTable inclusive = result_.is_inclusive ? inclusive_by_frame(profile) : CostTable();
    std::vector<RanLine> entries;
    for (Index index = 0; index < profile.frames.size(); ++index) {
      if (!frame_costs[index] && !result_.is_inclusive) continue;
      const Frame& frame = profile.frames[index];
      RanLine ran{files_.find(side, frame.file), frame.line, functions_.pair_of[side][frame.function],
                  frame_costs[index].value_or(0)};
      on_side(result_.functions[ran.function].cost, side) += ran.cost;
      if (frame.inlined_into != no_index) result_.functions[ran.function].inlined = true;
      on_side(ran.file == no_index ? without_file_ : result_.files[ran.file].cost, side) += ran.cost;
      if (ran.file == no_index || ran.line == 0) {
        on_side(without_line_, side) += ran.cost;
      } else {
        if (result_.is_inclusive) ran.cost = inclusive[index][event];
        entries.push_back(ran);
      }
    }
    if (result_.is_inclusive) make_functions_inclusive(side, event);
    lines_[side] = merge_lines(std::move(entries));
    for (const RanLine& ran : lines_[side]) {
      FileChange& file = result_.files[ran.file];
      std::vector<LineCost>& costs = side == old_side ? file.old_costs : file.new_costs;
      costs.push_back({ran.line, ran.cost});
    }
  }

  void make_functions_inclusive(Side side, size_t event) {
    const Rollup rollup = roll_up(*profiles_[side]);
    for (FunctionChange& function : result_.functions) on_side(function.cost, side) = 0;
    for (const RollupRow& row : rollup.rows) {
      on_side(result_.functions[functions_.pair_of[side][row.function]].cost, side) +=
          (*rollup.inclusive)[row.costs][event];
    }
  }

  void count_calls() {
    for (FunctionChange& function : result_.functions) function.calls.emplace();
    for (const Side side : both_sides) {
      const Profile& profile = *profiles_[side];
      const auto add = [&](Index caller, Index callee, Count calls) {
        const Index pair = functions_.pair_of[side][callee];
        // A function that goes on in a piece split off it, such as a `.cold` one, makes no call in its source.
        const bool from_itself = caller != callee && functions_.find(side, caller) == pair;
        if (from_itself && is_split_piece(profile.functions[callee].name)) return;
        on_side(*result_.functions[pair].calls, side) += calls;
      };
      for (const CallNode& node : profile.call_nodes) {
        add(node.parent == no_index ? no_index : profile.call_nodes[node.parent].function, node.function, node.calls);
      }
      for (const CallEdge& edge : profile.call_edges) add(edge.caller, edge.callee, edge.calls);
    }
  }

  void list_changed_lines() {
    for (const Sides<Index>& items : pair_lines(lines_, profiles_, files_, functions_).pairs()) {
      const Side known = items[new_side] == no_index ? old_side : new_side;
      const Side other = opposite(known);
      Sides<RanLine> ran;
      ran[known] = lines_[known][items[known]];
      ran[other] = items[other] != no_index
                       ? lines_[other][items[other]]
                       : RanLine{ran[known].file, files_.texts[ran[known].file].counterpart(known, ran[known].line)};
      if (ran[old_side].cost != ran[new_side].cost) result_.lines.push_back(describe_line(ran, known));
    }
    if (without_line_.delta() != 0) result_.lines.push_back({.cost = without_line_});
  }

  [[nodiscard]] LineChange describe_line(const Sides<RanLine>& ran, Side known) const {
    const auto text = [&](Side side) {
      return without_indentation(files_.texts[ran[side].file].lines[side][ran[side].line]);
    };
    const Side shown = text(new_side).empty() ? old_side : new_side;
    const FileChange& old_file = result_.files[ran[old_side].file];
    const bool edited = without_blanks(text(old_side)) != without_blanks(text(shown));
    return {
        .file = result_.files[ran[new_side].file].path,
        .old_file = ran[old_side].file == ran[new_side].file ? old_file.old_path : old_file.path,
        .function = result_.functions[ran[known].function].name,
        .old_line = ran[old_side].line,
        .new_line = ran[new_side].line,
        .text = std::string(text(shown)),
        .old_text = std::string(edited ? text(old_side) : ""),
        .aligned = files_.texts[ran[known].file].alignment.has_value(),
        .cost = {ran[old_side].cost, ran[new_side].cost},
    };
  }

  const ProfilePair& profiles_;
  ProfileDiff& result_;
  PairedFiles files_;
  Paired functions_;
  Sides<std::vector<std::string>> paths_;
  Sides<std::vector<RanLine>> lines_;
  Change without_file_;
  Change without_line_;
};

std::vector<EventChange> shared_events(const Profile& before, const Profile& after) {
  const std::vector<std::string> old_events = events_with_peak(before);
  const std::vector<std::string> new_events = events_with_peak(after);
  const Costs old_totals = totals_with_peak(before);
  const Costs new_totals = totals_with_peak(after);
  std::vector<EventChange> events;
  for (size_t event = 0; event < new_events.size(); ++event) {
    const size_t old_event = std::ranges::find(old_events, new_events[event]) - old_events.begin();
    if (old_event < old_events.size())
      events.push_back({new_events[event], {old_totals[old_event], new_totals[event]}});
  }
  if (events.empty()) {
    throw bad_input("the profiles have no event in common ({} against {}); measure both in the same way",
                    before.events.front(), after.events.front());
  }
  return events;
}

std::vector<RegionChange> changed_regions(const ProfilePair& profiles, const Sides<size_t>& events, Change outside) {
  if (profiles[old_side]->regions.empty() || profiles[new_side]->regions.empty()) return {};
  std::map<std::string, Change> costs;
  for (const Side side : both_sides) {
    for (const Region& region : profiles[side]->regions) {
      on_side(costs[region.name], side) += region.costs[events[side]];
      on_side(outside, side) -= region.costs[events[side]];
    }
  }
  std::vector<RegionChange> regions{{"(outside regions)", outside}};
  for (const auto& [name, cost] : costs) regions.push_back({name, cost});
  std::erase_if(regions, [](const RegionChange& region) { return region.cost.delta() == 0; });
  sort_largest_first(regions);
  return regions;
}

void collect_warnings(const Profile& before, const Profile& after, ProfileDiff& diff) {
  for (const Mismatch& mismatch : diff.mismatches) {
    diff.warnings.push_back(fmt::format("not comparable: the runs differ in {}: {}", mismatch.aspect, mismatch.detail));
  }
  for (const auto& [profile, label] : {std::pair(&before, "old"), std::pair(&after, "new")}) {
    if (!profile->complete) {
      diff.warnings.push_back(
          fmt::format("the {} profile is incomplete, so its counts are too low; run it again", label));
    }
    for (const std::string& warning : profile->warnings) {
      if (std::ranges::count(diff.warnings, warning) == 0) diff.warnings.push_back(warning);
    }
  }
  for (const Case& then : before.cases) {
    const Case* const now = find_case(after, then.name);
    if (now == nullptr || now->iterations == then.iterations) continue;
    diff.warnings.push_back(
        fmt::format("the iterations of {} went from {} to {}, so only its cost per iteration can be compared",
                    then.name, then.iterations, now->iterations));
    break;
  }
  if (before.exit_status != after.exit_status) {
    diff.warnings.push_back(fmt::format("the runs ended with status {} and {}; check that they did the same work",
                                        before.exit_status, after.exit_status));
  }
}

}  // namespace

CallCause call_cause(const FunctionChange& function) {
  const Change& cost = function.cost;
  if (!function.calls || cost.delta() == 0) return CallCause::unknown;
  const Change& calls = *function.calls;
  if (function.inlined || (calls.before == 0 && cost.before != 0) || (calls.after == 0 && cost.after != 0)) {
    return CallCause::unknown;
  }
  if (calls.before == 0 || calls.after == 0) return CallCause::number_of_calls;
  if (calls.delta() == 0) return CallCause::cost_per_call;
  // The change is split into what the added calls would cost at the old price, and the rest. A part that is under a
  // tenth of the whole is not named as a cause.
  const double old_price = static_cast<double>(cost.before) / static_cast<double>(calls.before);
  const double from_calls = old_price * static_cast<double>(calls.delta());
  const double from_price = static_cast<double>(cost.delta()) - from_calls;
  if (std::abs(from_price) * 9 <= std::abs(from_calls)) return CallCause::number_of_calls;
  return std::abs(from_calls) * 9 <= std::abs(from_price) ? CallCause::cost_per_call : CallCause::both;
}

std::span<const FunctionChange> ProfileDiff::changed_functions() const { return changed_rows(functions); }
std::span<const FileChange> ProfileDiff::changed_files() const { return changed_rows(files); }

ProfileDiff diff_profiles(const Profile& before, const Profile& after, const std::optional<std::string>& event,
                          CostKind kind) {
  ProfileDiff diff;
  diff.is_inclusive = kind == CostKind::inclusive;
  if (diff.is_inclusive && !(has_call_sites(before) && has_call_sites(after))) {
    throw bad_input("--inclusive needs to know which line made each call; make both runs with --calls");
  }
  diff.events = shared_events(before, after);
  diff.event = event.value_or(diff.events.front().event);
  const Sides<size_t> events{require_event(before, diff.event), require_event(after, diff.event)};
  diff.total = std::ranges::find(diff.events, diff.event, &EventChange::event)->total;
  diff.code_size = code_size_change(before, after);
  diff.complete = before.complete && after.complete;
  diff.repeatable = before.repeatable == true || after.repeatable == false ? after.repeatable : before.repeatable;
  diff.mismatches = find_mismatches(before, after);
  collect_warnings(before, after, diff);
  const ProfilePair profiles{&before, &after};
  Differ(profiles, diff).subtract(events);
  diff.regions = changed_regions(profiles, events, diff.total);
  return diff;
}

}  // namespace whittle
