#include "analysis/rollup/cases.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/suggestion.h"
#include "base/text.h"

namespace whittle {
namespace {

/// Copies rows of the whole profile into the part when they are first asked for.
class TableCopier {
 public:
  TableCopier(const Profile& whole, Profile& part, SourceText source) : whole_(whole), part_(part), source_(source) {}

  Index frame(Index index) {
    std::vector<Index> missing;
    for (Index each = index; each != no_index && !frames_.contains(each); each = whole_.frames[each].inlined_into) {
      missing.push_back(each);
    }
    for (; !missing.empty(); missing.pop_back()) {
      Frame copy = whole_.frames[missing.back()];
      copy.function = function(copy.function);
      copy.file = file(copy.file);
      if (copy.inlined_into != no_index) copy.inlined_into = frames_.at(copy.inlined_into);
      frames_[missing.back()] = static_cast<Index>(part_.frames.size());
      part_.frames.push_back(copy);
    }
    return frames_.at(index);
  }

  /// The lines that ran only elsewhere in the run are lines that the part did not run.
  void list_lines_not_run() {
    std::map<Index, std::set<uint32_t>> not_run;
    for (const auto& [old_file, new_file] : files_) {
      const std::vector<uint32_t>& lines = whole_.files[old_file].lines_not_run;
      not_run[new_file].insert(lines.begin(), lines.end());
    }
    for (const Frame& each : whole_.frames) {
      if (each.line != 0 && files_.contains(each.file)) not_run[files_.at(each.file)].insert(each.line);
    }
    for (const Frame& each : part_.frames) {
      if (each.file != no_index) not_run[each.file].erase(each.line);
    }
    for (const auto& [index, lines] : not_run) part_.files[index].lines_not_run.assign(lines.begin(), lines.end());
  }

 private:
  Index file(Index index) {
    if (index == no_index) return no_index;
    const auto [entry, is_new] = files_.try_emplace(index, part_.files.size());
    if (is_new) {
      const SourceFile& original = whole_.files[index];
      part_.files.push_back({.path = original.path, .build_directory = original.build_directory});
      if (source_ == SourceText::kept) part_.files.back().text = original.text;
      part_.files.back().stale = original.stale;
    }
    return entry->second;
  }

  Index function(Index index) {
    const auto [entry, is_new] = functions_.try_emplace(index, part_.functions.size());
    if (!is_new) return entry->second;
    part_.functions.push_back(whole_.functions[index]);
    part_.functions.back().file = file(whole_.functions[index].file);
    for (Alias alias : whole_.aliases_of(index)) {
      alias.function = entry->second;
      alias.file = file(alias.file);
      part_.aliases.push_back(std::move(alias));
    }
    return entry->second;
  }

  const Profile& whole_;
  Profile& part_;
  SourceText source_;
  std::map<Index, Index> frames_;
  std::map<Index, Index> functions_;
  std::map<Index, Index> files_;
};

Index row_of_site(const Case& each, Index site) {
  return static_cast<Index>(std::ranges::lower_bound(each.sites, site) - each.sites.begin());
}

/// A row for every site of the run.
CostTable costs_in_cases(const Profile& whole, const std::set<std::string>& names) {
  CostTable costs(whole.events.size(), whole.sites.size());
  for (const std::string& name : names) {
    const Case* const each = find_case(whole, name);
    for (size_t row = 0; each != nullptr && row < each->sites.size(); ++row) {
      add_costs(costs[each->sites[row]], each->costs[row]);
    }
  }
  return costs;
}

Case as_case(const CostTable& by_site) {
  Case made{.costs = CostTable(by_site.events())};
  for (Index site = 0; site < by_site.size(); ++site) {
    if (std::ranges::all_of(by_site[site], [](Count count) { return count == 0; })) continue;
    made.sites.push_back(site);
    std::ranges::copy(by_site[site], made.costs.add_row().begin());
  }
  return made;
}

void keep_as_only_case(Profile& part, std::string name, Count iterations) {
  Case only{std::move(name), iterations, std::vector<Index>(part.sites.size()), part.site_costs};
  std::iota(only.sites.begin(), only.sites.end(), 0);
  part.cases = {std::move(only)};
}

}  // namespace

const Case* find_case(const Profile& profile, std::string_view name) {
  auto found = std::ranges::lower_bound(profile.cases, name, std::less(), &Case::name);
  if (found != profile.cases.end() && found->name == name) return &*found;
  if (name.find("\\x") == std::string_view::npos) return nullptr;
  found = std::ranges::find(profile.cases, name, [](const Case& each) { return valid_utf8(each.name); });
  return found == profile.cases.end() ? nullptr : &*found;
}

Costs totals_of(const Case& each) {
  Costs totals(each.costs.events());
  for (size_t row = 0; row < each.costs.size(); ++row) add_costs(totals, each.costs[row]);
  return totals;
}

Count for_iterations(Count cost, Count from, Count to) {
  if (from == to) return cost;
  const __int128 nearest = ((static_cast<__int128>(std::abs(cost)) * to) + (from / 2)) / from;
  return static_cast<Count>(std::min<__int128>(nearest, INT64_MAX)) * (cost < 0 ? -1 : 1);
}

bool is_of_harness(const Profile& profile) {
  return std::ranges::any_of(profile.conditions.options,
                             [](const std::string& option) { return option.starts_with("--harness="); });
}

Count iterations_of(const Profile& part) {
  return part.cases.size() == 1 && part.cases[0].costs == part.site_costs ? part.cases[0].iterations : 1;
}

void scale_to_iterations(Profile& part, Count iterations) {
  const Count from = iterations_of(part);
  if (from == iterations) return;
  for (Count& cost : part.site_costs.counts()) cost = for_iterations(cost, from, iterations);
  part.branches.reset();
  keep_as_only_case(part, part.cases.empty() ? "" : part.cases[0].name, iterations);
}

Profile case_profile(const Profile& whole, const Case& each, SourceText source) {
  Profile part{.command = whole.command,
               .directory = whole.directory,
               .started_unix_seconds = whole.started_unix_seconds,
               .conditions = whole.conditions,
               .architecture = whole.architecture,
               .exit_status = whole.exit_status,
               .signal = whole.signal,
               .complete = whole.complete,
               .repeatable = whole.repeatable,
               .warnings = whole.warnings,
               .events = whole.events,
               .objects = whole.objects,
               .site_costs = each.costs};
  TableCopier copier(whole, part, source);
  for (const Index site : each.sites) {
    part.sites.push_back(whole.sites[site]);
    part.sites.back().frame = copier.frame(whole.sites[site].frame);
  }
  if (!each.branches.empty()) part.branches.emplace();
  for (const Branch& branch : each.branches) part.branches->push_back({row_of_site(each, branch.site), branch.taken});
  if (source == SourceText::kept) copier.list_lines_not_run();
  if (each.iterations != 1) keep_as_only_case(part, each.name, each.iterations);
  return part;
}

Profile case_profile(const Profile& whole, const std::string& name) {
  if (const Case* found = find_case(whole, name)) {
    Profile part = case_profile(whole, *found);
    if (!part.branches) part.branches.emplace();
    return part;
  }
  if (whole.cases.empty()) {
    throw bad_input("the profile has no cases; {}",
                    whole.regions.empty() ? "run a suite with --harness, mark regions with whittle.h, or make dumps"
                                          : "run again with this version of whittle");
  }
  std::vector<std::string> names(whole.cases.size());
  std::ranges::transform(whole.cases, names.begin(), &Case::name);
  throw bad_input("the profile has no case called {}; {}", name, suggestion(name, names));
}

Profile profile_of_cases(const Profile& whole, const std::set<std::string>& names, SourceText source) {
  return case_profile(whole, as_case(costs_in_cases(whole, names)), source);
}

Profile profile_without_cases(const Profile& whole, const std::set<std::string>& names, SourceText source) {
  CostTable left = costs_in_cases(whole, names);
  std::ranges::transform(whole.site_costs.counts(), left.counts(), left.counts().begin(), std::minus());
  return case_profile(whole, as_case(left), source);
}

}  // namespace whittle
