#include "analysis/rollup/rollup.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/rollup/call_graph.h"
#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/cases.h"
#include "analysis/rollup/inclusive.h"
#include "analysis/rollup/own_code.h"
#include "base/error.h"
#include "base/function_name.h"
#include "profile/events.h"
#include "profile/row_sums.h"
#include "profile/scripts.h"

namespace whittle {
namespace {

constexpr std::string_view unknown_name = "(unknown)";

std::span<Count> add_rollup_row(Rollup& rollup, RollupRow row) {
  row.costs = rollup.rows.size();
  rollup.rows.push_back(row);
  return rollup.self.add_row();
}

/// Groups the sites by `key_of(site)`, which may depend only on a site's frame and object. Returns each key's row.
absl::flat_hash_map<uint64_t, Index> group_sites(const Profile& profile, Rollup& rollup, const auto& key_of,
                                                 const auto& row_of) {
  absl::flat_hash_map<uint64_t, Index> row_of_key;
  const std::span<const Site> sites = profile.sites;
  uint64_t key = 0;
  Index row = no_index;
  for (size_t first = 0, end = 0; first < sites.size(); first = end) {
    const Site& site = sites[first];
    while (end < sites.size() && sites[end].frame == site.frame && sites[end].object == site.object) ++end;
    if (const uint64_t next_key = key_of(site); row == no_index || next_key != key) {
      key = next_key;
      const auto [entry, added] = row_of_key.try_emplace(key, rollup.rows.size());
      if (added) add_rollup_row(rollup, row_of(site));
      row = entry->second;
    }
    add_rows(rollup.self[row], profile.site_costs, first, end);
  }
  return row_of_key;
}

/// For each function, what ran in its own code and in code inlined into it.
CostTable costs_with_inlined_callees(const Profile& profile, std::span<const Index> merged_into) {
  const CostTable by_frame = costs_by_frame(profile);
  CostTable by_function(profile.events.size(), profile.functions.size());
  std::vector<Index> last_charged(profile.functions.size(), no_index);
  for (Index frame = 0; frame < profile.frames.size(); ++frame) {
    for (Index outer = frame; outer != no_index; outer = profile.frames[outer].inlined_into) {
      const Index function = merged_into[profile.frames[outer].function];
      if (last_charged[function] == frame) continue;  // A function that is inlined into itself is charged once.
      last_charged[function] = frame;
      add_costs(by_function[function], by_frame[frame]);
    }
  }
  return by_function;
}

void add_inclusive_costs(const Profile& profile, Rollup& rollup, std::span<const Index> merged_into,
                         const auto& row_of) {
  const CallGraph graph = call_graph(profile, merged_into);
  const bool by_source = rollup.by == GroupBy::function;
  std::vector<bool> listed(profile.functions.size());
  for (const RollupRow& row : rollup.rows) listed[row.function] = true;
  std::vector<bool> inlined(profile.functions.size());
  for (const Frame& frame : profile.frames) {
    if (by_source && frame.inlined_into != no_index) inlined[merged_into[frame.function]] = true;
  }
  std::vector<bool> calling(profile.functions.size());
  for (const CallEdge& edge : graph.edges) calling[edge.caller] = true;
  for (Index function = 0; function < listed.size(); ++function) {
    const bool took_part = calling[function] || graph.calls[function] != 0 || inlined[function];
    if (took_part && !listed[function]) add_rollup_row(rollup, row_of(function));
  }

  const CostTable own_code = by_source ? costs_with_inlined_callees(profile, merged_into) : CostTable();
  const auto exact =
      by_source && has_call_sites(profile) ? std::optional(inclusive_by_function(profile, merged_into)) : std::nullopt;
  CostTable& inclusive = rollup.inclusive.emplace(profile.events.size());
  for (RollupRow& row : rollup.rows) {
    row.calls = graph.calls[row.function];
    const std::span<Count> costs = inclusive.add_row();
    add_costs(costs, exact ? exact->costs[row.function] : graph.inclusive[row.function]);
    const std::span<const Count> least = by_source ? own_code[row.function] : std::as_const(rollup.self)[row.costs];
    const bool is_in_doubt = exact ? exact->is_at_least[row.function] : inlined[row.function];
    row.inclusive_at_least = is_in_doubt || costs[Profile::default_event] < least[Profile::default_event];
    if (row.inclusive_at_least) std::ranges::transform(costs, least, costs.begin(), std::ranges::max);
  }
}

void group_by_function(const Profile& profile, Rollup& rollup) {
  const bool by_source = rollup.by == GroupBy::function;
  std::vector<Index> merged_into = by_source ? source_functions(profile) : std::vector<Index>(profile.functions.size());
  if (!by_source) std::iota(merged_into.begin(), merged_into.end(), 0);
  rollup.rows.reserve(profile.functions.size());
  const auto function_of = [&](const Site& site) {
    return merged_into[by_source ? profile.frames[site.frame].function : profile.outermost(site.frame).function];
  };
  const auto row_of = [&](Index index) {
    const Function& function = profile.functions[index];
    return RollupRow{by_source ? source_name(profile, index) : function.name, index, function.file, function.object};
  };
  group_sites(profile, rollup, function_of, [&](const Site& site) { return row_of(function_of(site)); });
  for (const Alias& alias : profile.aliases) rollup.aliases[merged_into[alias.function]].push_back(&alias);
  if (has_call_graph(profile)) add_inclusive_costs(profile, rollup, merged_into, row_of);
}

void group_by_line(const Profile& profile, Rollup& rollup) {
  // Code with no line gets a row for each function, which says more than one row for all of it. Clang gives a file but
  // line 0 to code that it has merged or moved.
  const auto lacks_only_line = [](const Frame& frame) { return frame.line == 0 && frame.file != no_index; };
  const std::vector<Index> merged_into =
      std::ranges::any_of(profile.frames, lacks_only_line) ? source_functions(profile) : std::vector<Index>();
  const auto line_of = [&](const Frame& frame) {
    constexpr uint64_t lineless = uint64_t{1} << 63;  // No profile has so many files that one's number sets this bit.
    const uint64_t file = uint64_t{frame.file} << 32;
    if (frame.file == no_index) return file | frame.function;
    return frame.line == 0 ? lineless | file | merged_into[frame.function] : file | frame.line;
  };
  absl::flat_hash_map<std::pair<uint64_t, Index>, Count> shares;
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    const Frame& frame = profile.frames[profile.sites[site].frame];
    shares[{line_of(frame), frame.function}] += profile.site_costs[site][rollup.order_event];
  }
  absl::flat_hash_map<uint64_t, std::pair<Count, Index>> costliest;
  for (const auto& [key, cost] : shares) {
    auto& best = costliest.try_emplace(key.first, cost, key.second).first->second;
    best = std::max(best, {cost, key.second});
  }
  const auto row_of = [&](const Frame& frame) {
    const Index function = costliest.try_emplace(line_of(frame), 0, frame.function).first->second.second;
    return RollupRow{source_name(profile, function), function, frame.file, profile.functions[function].object,
                     frame.line};
  };
  auto rows = group_sites(
      profile, rollup, [&](const Site& site) { return line_of(profile.frames[site.frame]); },
      [&](const Site& site) { return row_of(profile.frames[site.frame]); });
  if (!has_call_sites(profile)) return;

  const CostTable by_frame = inclusive_by_frame(profile);
  CostTable& inclusive = rollup.inclusive.emplace(profile.events.size(), rollup.rows.size());
  for (Index index = 0; index < by_frame.size(); ++index) {
    const auto [row, is_new] = rows.try_emplace(line_of(profile.frames[index]), rollup.rows.size());
    if (is_new) {
      add_rollup_row(rollup, row_of(profile.frames[index]));
      inclusive.add_row();
    }
    add_costs(inclusive[row->second], by_frame[index]);
  }
  // One inlined copy of a line may have called another.
  const Costs totals = profile.totals();
  for (size_t row = 0; row < inclusive.size(); ++row) {
    std::ranges::transform(inclusive[row], totals, inclusive[row].begin(), std::ranges::min);
  }
}

void group_by_file(const Profile& profile, Rollup& rollup) {
  const auto file_of = [&](const Site& site) { return profile.frames[site.frame].file; };
  group_sites(
      profile, rollup,
      [&](const Site& site) { return (uint64_t{file_of(site)} << 32) | (file_of(site) == no_index ? site.object : 0); },
      [&](const Site& site) {
        const Index file = file_of(site);
        return RollupRow{file == no_index ? unknown_name : profile.files[file].path, no_index, file, site.object};
      });
}

void group_by_object(const Profile& profile, Rollup& rollup) {
  group_sites(
      profile, rollup, [](const Site& site) { return site.object; },
      [&](const Site& site) {
        return RollupRow{.name = site.object == no_index ? unknown_name : object_name(profile.objects[site.object]),
                         .object = site.object};
      });
}

void group_by_thread(const Profile& profile, Rollup& rollup) {
  absl::flat_hash_map<Index, Index> row_of_process;
  for (Index index = 0; index < profile.threads.size(); ++index) {
    const Thread& thread = profile.threads[index];
    const std::string_view process = thread.process == no_index ? unknown_name : profile.processes[thread.process].name;
    if (rollup.by == GroupBy::thread) {
      const RollupRow row{
          .name = thread.name.empty() ? process : thread.name, .process = thread.process, .thread = index};
      add_costs(add_rollup_row(rollup, row), thread.costs);
      continue;
    }
    const auto [entry, added] = row_of_process.try_emplace(thread.process, rollup.rows.size());
    if (added) add_rollup_row(rollup, {.name = process, .process = thread.process});
    add_costs(rollup.self[entry->second], thread.costs);
  }
}

/// Adds a row for the cost that no other row has, so that the rows always add up to the totals.
void add_remainder(const Profile& profile, Rollup& rollup, std::string_view name) {
  Costs rest = profile.totals();
  for (const RollupRow& row : rollup.rows) {
    std::ranges::transform(rest, rollup.self[row.costs], rest.begin(), std::minus());
  }
  if (rest != Costs(rest.size())) add_costs(add_rollup_row(rollup, {name}), rest);
}

void add_groups(const Profile& profile, Rollup& rollup) {
  switch (rollup.by) {
    case GroupBy::function:
    case GroupBy::symbol:
      return group_by_function(profile, rollup);
    case GroupBy::file:
      return group_by_file(profile, rollup);
    case GroupBy::line:
      return group_by_line(profile, rollup);
    case GroupBy::object:
      return group_by_object(profile, rollup);
    case GroupBy::process:
    case GroupBy::thread:
      group_by_thread(profile, rollup);
      return add_remainder(profile, rollup, unknown_name);
    case GroupBy::region:
      for (const Region& region : profile.regions) {
        add_costs(add_rollup_row(rollup, {.name = region.name, .calls = region.entries}), region.costs);
      }
      return add_remainder(profile, rollup, "(outside regions)");
    case GroupBy::test_case:
      for (const Case& each : profile.cases) {
        add_costs(add_rollup_row(rollup, {.name = each.name, .calls = each.iterations}), totals_of(each));
      }
      return add_remainder(profile, rollup, "(outside cases)");
    case GroupBy::syscall:
      for (const SystemCall& call : profile.system_calls) {
        add_rollup_row(rollup, {call.name})[rollup.order_event] = call.calls;
      }
  }
}

void put_own_code_first(const Profile& profile, std::vector<RollupRow>& rows) {
  const std::vector<Index> own = own_frames(profile);
  std::vector<bool> is_own_file(profile.files.size());
  for (Index frame = 0; frame < own.size(); ++frame) {
    if (own[frame] == frame && profile.frames[frame].file != no_index) is_own_file[profile.frames[frame].file] = true;
  }
  std::ranges::stable_partition(rows,
                                [&](const RollupRow& row) { return row.file != no_index && is_own_file[row.file]; });
}

}  // namespace

std::span<const Alias* const> Rollup::aliases_of(const RollupRow& row) const {
  const auto found = aliases.find(row.function);
  if (found == aliases.end()) return {};
  return found->second;
}

void put_in_order(std::span<RollupRow> rows, const CostTable& costs, size_t event) {
  // The sides are swapped for the cost alone, so that rows go by falling cost and then by rising name.
  std::ranges::sort(rows, [&](const RollupRow& left, const RollupRow& right) {
    return std::tie(costs[right.costs][event], left.name, left.costs) <
           std::tie(costs[left.costs][event], right.name, right.costs);
  });
}

Rollup roll_up(const Profile& profile, const RollupOptions& options) {
  Rollup rollup{options.by, profile.events, options.event};
  if (options.by == GroupBy::syscall) rollup = {.by = options.by, .events = {std::string(name_of("Sys"_event))}};
  rollup.self = CostTable(rollup.events.size());
  add_groups(profile, rollup);
  const CostTable& order = options.order_by_inclusive && rollup.inclusive ? *rollup.inclusive : rollup.self;
  if (options.in_order) put_in_order(rollup.rows, order, rollup.order_event);
  if (options.own_code_first) put_own_code_first(profile, rollup.rows);
  return rollup;
}

void add_frequencies(Rollup& rollup, const Profile& profile, const Frequencies& frequencies) {
  std::vector<Count> entries = frequencies.entries;
  entries.resize(profile.functions.size());
  std::vector<bool> is_inferred(entries.size());
  if (rollup.by == GroupBy::function) {
    const std::vector<Index> merged_into = source_functions(profile);
    for (Index function = 0; function < frequencies.entries.size(); ++function) {
      entries[merged_into[function]] +=
          frequencies.inlined_entries[function] + (merged_into[function] == function ? 0 : entries[function]);
      if (frequencies.inlined_entries[function] != 0) is_inferred[merged_into[function]] = true;
    }
  }
  for (RollupRow& row : rollup.rows) {
    if (rollup.by == GroupBy::function || rollup.by == GroupBy::symbol) row.runs = entries[row.function];
    row.runs_are_inferred = rollup.by == GroupBy::function && is_inferred[row.function];
    const auto line = frequencies.runs.find({row.file, row.line});
    if (rollup.by == GroupBy::line && line != frequencies.runs.end()) row.runs = line->second;
  }
}

Rollup roll_up_with_frequencies(const Profile& profile) {
  Rollup rollup = roll_up(profile);
  if (const std::optional<Frequencies> frequencies = frequencies_of(profile))
    add_frequencies(rollup, profile, *frequencies);
  return rollup;
}

CostTable costs_by_frame(const Profile& profile) {
  CostTable by_frame(profile.events.size(), profile.frames.size());
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    add_costs(by_frame[profile.sites[site].frame], profile.site_costs[site]);
  }
  return by_frame;
}

std::string_view source_name(const Profile& profile, Index function) {
  const auto& [name, file, line, object] = profile.functions[function];
  const bool dots_are_scopes = file != no_index && profile.files[file].path.ends_with(".go");
  return dots_are_scopes || is_script_function(profile, function) ? name : without_clone_suffix(name);
}

std::vector<Index> source_functions(const Profile& profile) {
  absl::flat_hash_map<std::tuple<std::string_view, Index, Index>, Index> first(profile.functions.size());
  std::vector<Index> result(profile.functions.size());
  for (Index index = 0; index < result.size(); ++index) {
    const Function& function = profile.functions[index];
    result[index] =
        first.try_emplace({source_name(profile, index), function.file, function.object}, index).first->second;
  }
  return result;
}

std::string_view calls_heading(GroupBy by) {
  if (by == GroupBy::test_case) return "iterations";
  return by == GroupBy::region ? "entries" : "calls";
}

size_t require_event(const Profile& profile, std::string_view name) {
  if (const auto event = profile.find_event(name)) return *event;
  const std::string known = absl::StrJoin(profile.events, ", ");
  const std::string_view option = option_for_event(name);
  const std::string advice = option.empty() ? "" : fmt::format(", or run again with {}", option);
  throw bad_input("the profile has no event {}; choose from {}{}", name, known, advice);
}

}  // namespace whittle
