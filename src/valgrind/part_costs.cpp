#include "valgrind/part_costs.h"

#include <algorithm>

#include "analysis/rollup/inclusive.h"

namespace whittle::valgrind {
namespace {

class CostGatherer {
 public:
  CostGatherer(const Profile& whole, const Arguments& arguments) : whole_(whole), arguments_(arguments) {
    for (const std::string& name : event_names(arguments)) columns_.push_back(whole.find_event(name).value());
    costs_.totals.resize(columns_.size());
  }

  PartCosts gather(const Part& part) && {
    for (const Stretch* stretch : part.stretches) {
      for (size_t row = 0; row < stretch->own.sites.size(); ++row) {
        add(costs_.rows[position_of(stretch->own.sites[row])].own, stretch->own.costs[row]);
        add(costs_.totals, stretch->own.costs[row]);
      }
      add_calls(stretch->calls);
    }
    if (arguments_.skips_plt) charge_stubs_to_callers();
    // A call that began before this part is not among its calls, but callgrind_annotate takes the cost of no calls for
    // the caller's own.
    for (auto& [position, row] : costs_.rows) {
      for (auto& [callee, calls] : row.calls) calls.times = std::max<Count>(calls.times, 1);
    }
    return std::move(costs_);
  }

 private:
  void add(Costs& sum, std::span<const Count> measured) const {
    sum.resize(columns_.size());
    for (size_t column = 0; column < sum.size(); ++column) sum[column] += measured[columns_[column]];
    sum.front() += measured[repeats_];
  }

  [[nodiscard]] Position position_of(Index site) const {
    const Index frame = whole_.sites[site].frame;
    return {whole_.outermost(frame).function, whole_.frames[frame].file,
            arguments_.dumps_lines ? whole_.frames[frame].line : 0,
            arguments_.dumps_addresses ? whole_.sites[site].address : FileAddress{}};
  }

  [[nodiscard]] bool is_stub(Index function) const {
    if (function == no_index) return false;
    const std::string& name = whole_.functions[function].name;
    return name.ends_with("@plt") || name.starts_with("[.plt");
  }

  void add_calls(Profile paths) {
    if (paths.call_nodes.empty()) return;
    std::map<Index, Index> entries;
    for (CallNode& node : paths.call_nodes) {
      node.function = node.site == no_index ? no_index : position_of(node.site).function;
      entries.try_emplace(node.function, node.site);
      if (node.parent == no_index || !arguments_.skips_plt) continue;
      // Under lazy binding, the first call of a stub leads to the loader.
      if (const CallNode& caller = paths.call_nodes[node.parent]; is_stub(caller.function)) {
        node.call_site = caller.call_site;
        node.parent = caller.parent;
      }
    }
    for (const SiteCalls& made : calls_by_site(paths, Recursion::to_outermost_call)) {
      if (made.site == no_index || made.callee == no_index) continue;
      Calls& calls = costs_.rows[position_of(made.site)].calls[made.callee];
      calls.times += made.calls;
      calls.target = position_of(entries[made.callee]);
      add(calls.inclusive, made.cost);
    }
  }

  /// An object's stubs stay functions of their own unless the calls of them account for all of their cost. They are
  /// taken together, since under lazy binding each leads to the one at the start of the table.
  void charge_stubs_to_callers() {
    std::map<Index, Costs> own;
    std::map<Index, Costs> called;
    const auto add_if_stub = [&](std::map<Index, Costs>& by_object, Index function, const Costs& costs) {
      if (!is_stub(function)) return;
      add_costs(by_object.try_emplace(whole_.functions[function].object, columns_.size()).first->second, costs);
    };
    for (const auto& [position, row] : costs_.rows) {
      add_if_stub(own, position.function, row.own);
      for (const auto& [callee, calls] : row.calls) add_if_stub(called, callee, calls.inclusive);
    }
    const auto is_skipped = [&](Index function) {
      const Index object = whole_.functions[function].object;
      return is_stub(function) && own[object] == called[object];
    };
    for (auto& [position, row] : costs_.rows) {
      if (is_skipped(position.function)) row.own.clear();
      for (const auto& [callee, calls] : row.calls) {
        if (!is_skipped(callee)) continue;
        row.own.resize(columns_.size());
        add_costs(row.own, calls.inclusive);
      }
      std::erase_if(row.calls, [&](const auto& entry) { return is_skipped(entry.first); });
    }
    std::erase_if(costs_.rows,
                  [](const auto& entry) { return entry.second.own.empty() && entry.second.calls.empty(); });
  }

  const Profile& whole_;
  const Arguments& arguments_;
  const size_t repeats_ = whole_.column_of("Rep"_event);
  std::vector<size_t> columns_;
  PartCosts costs_;
};

}  // namespace

std::vector<std::string> event_names(const Arguments& arguments) {
  std::vector<std::string> names{"Ir"};
  if (arguments.cache_sim && arguments.tool == Tool::cachegrind) {
    names.insert(names.end(), {"I1mr", "ILmr", "Dr", "D1mr", "DLmr", "Dw", "D1mw", "DLmw"});
  } else if (arguments.cache_sim) {
    names.insert(names.end(), {"Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw"});
  }
  if (arguments.branch_sim) names.insert(names.end(), {"Bc", "Bcm", "Bi", "Bim"});
  return names;
}

PartCosts costs_of(const Part& part, const Profile& whole, const Arguments& arguments) {
  return CostGatherer(whole, arguments).gather(part);
}

}  // namespace whittle::valgrind
