#include "analysis/feedback/indirect_calls.h"

#include <algorithm>

#include "analysis/feedback/routing.h"
#include "analysis/rollup/call_paths.h"

namespace whittle {
namespace {

Count sum_of(const std::map<FileAddress, Count>& counts) {
  Count sum = 0;
  for (const auto& [callee, count] : counts) sum += count;
  return sum;
}

class CallResolver {
 public:
  explicit CallResolver(IndirectCalls calls) : calls_(std::move(calls)), found_(calls_.sites.size()) {}

  std::vector<Transfer> resolve() && {
    find_reentered_functions();
    take_certain_records();
    route_the_rest();
    return transfers();
  }

 private:
  /// The function itself, and all from which jumps have led to it.
  [[nodiscard]] std::set<FileAddress> chain_to(FileAddress function) const {
    std::set<FileAddress> chain{function};
    for (std::vector pending{function}; !pending.empty();) {
      const auto earlier = calls_.jumped_from.find(pending.back());
      pending.pop_back();
      if (earlier == calls_.jumped_from.end()) continue;
      for (const FileAddress each : earlier->second) {
        if (chain.insert(each).second) pending.push_back(each);
      }
    }
    return chain;
  }

  [[nodiscard]] bool may_close_cycle(const IndirectSite& site) const { return site.is_jump && calls_.is_record_whole; }

  /// An indirect jump back shows as runs without a record, and a direct one as more records than entries.
  void find_reentered_functions() {
    std::map<FileAddress, Count> recorded;
    for (const IndirectSite& site : calls_.sites) {
      for (const auto& [callee, count] : site.recorded) recorded[callee] += count;
      if (may_close_cycle(site) && site.runs > site.elsewhere + sum_of(site.recorded))
        reentered_.merge(chain_to(site.function));
    }
    for (const auto& [callee, count] : recorded) {
      if (count > calls_.entries[callee]) reentered_.insert(callee);
    }
  }

  void take(Index site, FileAddress callee, Count count) {
    count = std::min(count, calls_.sites[site].runs);
    if (count <= 0) return;
    found_[site][callee] += count;
    calls_.sites[site].runs -= count;
    calls_.entries[callee] = std::max<Count>(calls_.entries[callee] - count, 0);
  }

  /// Even a record that may be too high began with a real call.
  void take_certain_records() {
    for (Index site = 0; site < found_.size(); ++site) {
      for (const auto& [callee, count] : calls_.sites[site].recorded)
        take(site, callee, reentered_.contains(callee) ? 1 : count);
    }
  }

  /// What is left of a site's records, by callee.
  [[nodiscard]] std::map<FileAddress, Count> open_records(Index site) const {
    std::map<FileAddress, Count> open;
    for (const auto& [callee, count] : calls_.sites[site].recorded) {
      const auto taken = found_[site].find(callee);
      if (taken != found_[site].end() && count > taken->second) open[callee] = count - taken->second;
    }
    return open;
  }

  void route_the_rest() {
    const std::vector<FileAddress> callees(reentered_.begin(), reentered_.end());
    const auto target_of = [&](FileAddress callee) {
      return static_cast<Index>(std::ranges::lower_bound(callees, callee) - callees.begin());
    };
    std::vector<Count> demand(callees.size());
    std::ranges::transform(callees, demand.begin(), [&](FileAddress callee) { return calls_.entries[callee]; });
    std::vector<Count> supply;
    std::vector<Route> routes;
    for (Index index = 0; index < found_.size(); ++index) {
      const IndirectSite& site = calls_.sites[index];
      const Count runs = supply.emplace_back(std::max<Count>(site.runs - site.elsewhere, 0));
      if (runs == 0) continue;
      const std::map<FileAddress, Count> open = open_records(index);
      Apportioner fitting(std::min(runs, sum_of(open)), sum_of(open));
      for (const auto& [callee, count] : open)
        routes.push_back({.source = index, .target = target_of(callee), .most = count, .first = fitting.take(count)});
      if (!may_close_cycle(site)) continue;
      for (const FileAddress callee : chain_to(site.function)) {
        if (reentered_.contains(callee)) routes.push_back({index, target_of(callee)});
      }
    }
    const std::vector<Count> counts = counts_of_routes(routes, supply, demand);
    for (size_t route = 0; route < routes.size(); ++route)
      take(routes[route].source, callees[routes[route].target], counts[route]);
    // A cycle in another object makes the calls that went there seem more than they were.
    for (Index site = 0; site < found_.size(); ++site) {
      for (const auto& [callee, count] : open_records(site))
        take(site, callee, std::min(count, calls_.entries[callee]));
    }
  }

  [[nodiscard]] std::vector<Transfer> transfers() const {
    std::vector<Transfer> all;
    const auto is_reentered = [&](const auto& call) { return reentered_.contains(call.first); };
    for (Index index = 0; index < found_.size(); ++index) {
      const IndirectSite& site = calls_.sites[index];
      // A call with one target in doubt gives it all the runs that are left, so nothing is chosen.
      const bool had_choice = site.is_jump || std::ranges::count_if(site.recorded, is_reentered) > 1;
      const bool is_inferred = had_choice && found_[index] != site.recorded;
      for (const auto& call : found_[index])
        all.push_back({site.address, call.first, call.second, true, is_inferred && is_reentered(call)});
    }
    return all;
  }

  IndirectCalls calls_;                              ///< Its runs and entries are those that are still to be placed.
  std::vector<std::map<FileAddress, Count>> found_;  ///< By site, then by callee.
  std::set<FileAddress> reentered_;                  ///< The functions whose records may be too high.
};

}  // namespace

std::vector<Transfer> resolve_indirect_calls(IndirectCalls calls) { return CallResolver(std::move(calls)).resolve(); }

}  // namespace whittle
