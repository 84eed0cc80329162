#include "engine/launcher/case_counts.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace whittle::launcher {
namespace {

/// Turns one case's counts after another into counts by the whole run's sites. Its tables have a row for every site,
/// but each case visits and clears only its own.
class CaseMaker {
 public:
  CaseMaker(const Profile& whole, std::span<const Index> final_objects)
      : whole_(whole), final_objects_(final_objects), rows_(whole.sites.size()) {
    for (const Branch& branch : whole.branches.value()) rows_[branch.site].is_branch = true;
  }

  Case make(const std::string& name, const SiteCounts& counts) {
    counts.for_each_run(
        [&](ObjectAddress start, InstructionRun code, Passages passages) { add(start, code, passages); });
    std::vector<Probe> probes;
    counts.for_each_probe([&](ObjectAddress where, Event event, Count count) {
      if (count <= 0) return;
      probes.push_back(
          {site_near(whole_, {final_objects_[where.object], where.address}), whole_.column_of(event), count});
      reach(probes.back().site).has_probe = true;
    });

    Case made{.name = name, .sites = take_sites()};
    made.costs = CostTable(whole_.events.size(), made.sites.size());
    for (size_t row = 0; row < made.sites.size(); ++row) fill(made, row);
    for (const Probe& probe : probes) {
      made.costs[std::ranges::lower_bound(made.sites, probe.site) - made.sites.begin()][probe.column] += probe.count;
    }
    return made;
  }

 private:
  struct Row {
    Passages passages;
    bool is_reached = false;
    bool has_probe = false;
    bool is_branch = false;

    void clear() { *this = {.is_branch = is_branch}; }
  };
  struct Probe {
    Index site;
    size_t column;
    Count count;
  };

  Row& reach(Index site) {
    if (!std::exchange(rows_[site].is_reached, true)) reached_.push_back(site);
    return rows_[site];
  }

  /// Of the sites from `first` on that start at one place, the one for this instruction. Versions of rewritten code may
  /// share a site, which then has the bytes of only one. After SIGKILL there may be none.
  [[nodiscard]] Index version_at(Index first, ObjectAddress where, std::span<const uint8_t> bytes) const {
    Index found = no_index;
    for (Index each = first; each < whole_.sites.size() && place_of(whole_.sites[each]) == where; ++each) {
      const Site& site = whole_.sites[each];
      if (site.length != bytes.size()) continue;
      if (found == no_index || std::equal(bytes.begin(), bytes.end(), site.bytes.begin())) found = each;
    }
    return found;
  }

  static ObjectAddress place_of(const Site& site) { return {site.object, site.address}; }

  /// Most runs start a few sites after the one before, so those are searched first.
  [[nodiscard]] Index first_from(ObjectAddress where) const {
    constexpr size_t few = 32;
    std::span<const Site> sites = whole_.sites;
    const std::span close = sites.subspan(latest_, std::min(few, sites.size() - latest_));
    if (!close.empty() && place_of(close.front()) < where && where <= place_of(close.back())) sites = close;
    return static_cast<Index>(std::to_address(std::ranges::lower_bound(sites, where, {}, place_of)) -
                              whole_.sites.data());
  }

  void add(ObjectAddress start, const InstructionRun& code, Passages passages) {
    ObjectAddress where{final_objects_[start.object], start.address};
    Index next = first_from(where);
    size_t offset = 0;
    for (const uint8_t length : code.lengths) {
      while (next < whole_.sites.size() && place_of(whole_.sites[next]) < where) ++next;
      const Index site = version_at(next, where, code.bytes.subspan(offset, length));
      offset += length;
      where.address += length;
      if (site != no_index) reach(site).passages += {passages.times, offset == code.bytes.size() ? passages.falls : 0};
    }
    latest_ = next;
  }

  /// Those with some cost, in order.
  std::vector<Index> take_sites() {
    std::vector<Index> sites = std::exchange(reached_, {});
    // For a case that ran much of the code, a walk over all the rows is quicker than sorting.
    constexpr size_t much = 32;
    if (sites.size() * much < rows_.size()) {
      std::ranges::sort(sites);
    } else {
      sites.clear();
      for (Index site = 0; site < rows_.size(); ++site) {
        if (rows_[site].is_reached) sites.push_back(site);
      }
    }
    std::erase_if(sites, [&](Index site) {
      const bool is_empty = rows_[site].passages.times <= 0 && !rows_[site].has_probe;
      if (is_empty) rows_[site].clear();
      return is_empty;
    });
    return sites;
  }

  void fill(Case& made, size_t row) {
    const Index site = made.sites[row];
    const Count times = std::max<Count>(rows_[site].passages.times, 0);
    made.costs[row][instructions_] = times;
    if (whole_.site_costs[site][system_calls_] != 0) made.costs[row][system_calls_] = times;
    if (rows_[site].is_branch && times != 0) {
      made.branches.push_back({site, times - std::clamp<Count>(rows_[site].passages.falls, 0, times)});
    }
    rows_[site].clear();
  }

  const Profile& whole_;
  std::span<const Index> final_objects_;
  size_t instructions_ = whole_.column_of("Ir"_event);
  size_t system_calls_ = whole_.column_of("Sys"_event);
  std::vector<Row> rows_;
  std::vector<Index> reached_;
  Index latest_ = 0;  ///< Where the last run ended.
};

}  // namespace

void CaseCounts::add(const std::string& name, const std::string& dump, uint32_t started_in, SiteCounts sites) {
  auto& parts = by_name_.try_emplace(name, dump).first->second.sites;
  if (const auto known = parts.find(started_in); known != parts.end()) {
    known->second.add_all(sites);
  } else {
    parts.emplace(started_in, std::move(sites));
  }
}

void CaseCounts::write_to(Profile& profile, std::span<const Index> final_objects,
                          const std::map<std::string, BenchmarkFate>& benchmarks) && {
  if (by_name_.empty() || profile.sites.empty()) return;
  CaseMaker maker(profile, final_objects);
  for (; !by_name_.empty(); by_name_.erase(by_name_.begin())) {
    auto& [name, counts] = *by_name_.begin();
    std::erase_if(counts.sites, [&](const auto& part) { return discarded_.contains(part.first); });
    const auto benchmark = benchmarks.find(counts.dump);
    const bool is_of_benchmark = benchmark != benchmarks.end();
    if (counts.sites.empty() || (is_of_benchmark && !benchmark->second.has_case())) continue;
    SiteCounts& all = counts.sites.begin()->second;
    for (const SiteCounts& part : counts.sites | std::views::values | std::views::drop(1)) all.add_all(part);
    Case made = maker.make(name, all);
    if (is_of_benchmark) made.iterations = benchmark->second.iterations;
    if (!made.sites.empty()) profile.cases.push_back(std::move(made));
  }
}

}  // namespace whittle::launcher
