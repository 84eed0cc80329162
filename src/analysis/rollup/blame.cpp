#include "analysis/rollup/blame.h"

#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/derived_events.h"
#include "analysis/rollup/own_code.h"
#include "analysis/rollup/rollup.h"
#include "analysis/rollup/script_view.h"
#include "base/error.h"

namespace whittle {
namespace {

bool is_zero(std::span<const Count> costs) { return std::ranges::all_of(costs, std::logical_not()); }

class Blamer {
 public:
  Blamer(Profile& profile, std::vector<Index> own_frames)
      : profile_(profile),
        events_(profile.events.size()),
        own_frames_(std::move(own_frames)),
        merged_(source_functions(profile)),
        gained_(events_, profile.sites.size()),
        unblamed_(events_, profile.functions.size()) {}

  void run() {
    pass_up(library_cost_by_node());
    rewrite_sites();
  }

 private:
  [[nodiscard]] bool is_own(Index site) const {
    return site != no_index && own_frames_[profile_.sites[site].frame] != no_index;
  }

  /// The part of each node's self cost that is library code. A symbol can have both kinds, as where `std::sort` has the
  /// user's comparison inlined; its paths are then taken to have the same mixture.
  [[nodiscard]] CostTable library_cost_by_node() const {
    CostTable library(events_, merged_.size());
    std::vector<bool> has_own_code(merged_.size());
    for (Index site = 0; site < profile_.sites.size(); ++site) {
      const Index function = merged_[profile_.outermost(profile_.sites[site].frame).function];
      has_own_code[function] = has_own_code[function] || is_own(site);
      if (!is_own(site)) add_costs(library[function], profile_.site_costs[site]);
    }
    CostTable by_node = profile_.call_node_costs;
    CostTable by_function(events_, merged_.size());
    for (Index node = 0; node < by_node.size(); ++node) {
      add_costs(by_function[merged_[profile_.call_nodes[node].function]], by_node[node]);
    }
    for (Index node = 0; node < by_node.size(); ++node) {
      const Index function = merged_[profile_.call_nodes[node].function];
      for (size_t event = 0; has_own_code[function] && event < events_; ++event) {
        const Count self = by_node[node][event];
        by_node[node][event] = Apportioner(library[function][event], by_function[function][event]).take(self);
        library[function][event] -= by_node[node][event];
        by_function[function][event] -= self;
      }
    }
    return by_node;
  }

  /// The user's instruction that stands for a call from `site`, if there is one. A signal's handler has no site, so it
  /// goes to the start of the function that it interrupted.
  [[nodiscard]] Index own_site_for(const CallNode& node, Index site) const {
    if (site == no_index && node.parent != no_index) site = profile_.call_nodes[node.parent].site;
    return is_own(site) ? site : no_index;
  }

  void pass_up(CostTable pending) {
    const std::vector<CallNode>& nodes = profile_.call_nodes;
    CallOrigins origins(profile_);
    std::vector<bool> is_led_to(nodes.size());
    for (Index node = 0; node < nodes.size(); ++node) {
      const auto is_blamed = [&](const CallOrigins::Origin& origin) {
        return own_site_for(nodes[node], origin.site) != no_index;
      };
      const Index parent = nodes[node].parent;
      is_led_to[node] = parent != no_index && (is_led_to[parent] || std::ranges::any_of(origins.of(node), is_blamed));
    }
    for (Index node = nodes.size(); node-- > 0;) {
      if (!is_led_to[node]) {
        add_costs(unblamed_[merged_[nodes[node].function]], pending[node]);
        continue;
      }
      for (const CallOrigins::Origin& origin : origins.dividing(node, pending[node])) {
        const Index site = own_site_for(nodes[node], origin.site);
        add_costs(site != no_index ? gained_[site] : pending[nodes[node].parent], origin.cost);
      }
    }
  }

  void add_site_without_line(std::vector<Site>& sites, CostTable& costs, Index function, std::span<const Count> cost) {
    if (is_zero(cost)) return;
    sites.push_back(
        {.object = profile_.functions[function].object, .frame = static_cast<Index>(profile_.frames.size())});
    profile_.frames.push_back({.function = function, .file = profile_.functions[function].file});
    add_costs(costs.add_row(), cost);
  }

  /// The root has what was already running when counting began. Any of the user's code in that has been counted twice
  /// by now, which leaves `rest` below zero.
  void take_excess_from_root(Costs& rest) {
    const std::span<Count> root = unblamed_[merged_[profile_.call_nodes.front().function]];
    for (size_t event = 0; event < events_; ++event) {
      const Count excess = std::max<Count>(std::min(-rest[event], root[event]), 0);
      root[event] -= excess;
      rest[event] += excess;
    }
  }

  void rewrite_sites() {
    Costs rest = profile_.totals();
    std::vector<Site> sites;
    CostTable costs(events_);
    std::vector<Index> renumbered(profile_.sites.size(), no_index);
    for (Index site = 0; site < renumbered.size(); ++site) {
      if (!is_own(site)) continue;
      renumbered[site] = sites.size();
      sites.push_back(profile_.sites[site]);
      sites.back().frame = own_frames_[sites.back().frame];
      add_costs(costs.add_row(), profile_.site_costs[site]);
      add_costs(costs[renumbered[site]], gained_[site]);
    }
    for (const CostTable* table : {&costs, &unblamed_}) {
      for (size_t row = 0; row < table->size(); ++row)
        std::ranges::transform(rest, (*table)[row], rest.begin(), std::minus());
    }
    take_excess_from_root(rest);
    for (Index function = 0; function < unblamed_.size(); ++function) {
      add_site_without_line(sites, costs, function, unblamed_[function]);
    }
    // Code that is jumped into, and not called, is on the path of another function.
    if (!is_zero(rest)) {
      profile_.functions.push_back({"(other library code)"});
      add_site_without_line(sites, costs, profile_.functions.size() - 1, rest);
    }
    profile_.sites = std::move(sites);
    profile_.site_costs = std::move(costs);
    forget_what_names_sites(renumbered);
  }

  void forget_what_names_sites(std::span<const Index> renumbered) {
    const auto renumber = [&](Index& site) { site = site == no_index ? no_index : renumbered[site]; };
    for (CallNode& node : profile_.call_nodes) {
      renumber(node.site);
      node.call_site = no_index;
    }
    profile_.other_calls.clear();
    profile_.other_call_costs = profile_.inner_run_costs = {};
    profile_.branches.reset();
    for (VaryingInput& input : profile_.varying_inputs) renumber(input.site);
    if (!profile_.heap) return;
    for (HeapUse& use : profile_.heap->uses) std::ranges::for_each(use.path, renumber);
  }

  Profile& profile_;
  const size_t events_;
  const std::vector<Index> own_frames_;
  const std::vector<Index> merged_;
  CostTable gained_;    ///< By site.
  CostTable unblamed_;  ///< By function.
};

}  // namespace

void blame_own_code(Profile& profile) {
  if (!has_call_sites(profile)) {
    throw bad_input("--blame needs to know which line made each call; run again with --calls, or try --own-code");
  }
  std::vector<Index> own = own_frames(profile);
  if (std::ranges::count(own, no_index) == std::ssize(own)) {
    throw bad_input("--blame found no lines of your own among the code that ran; build the program with -g");
  }
  Blamer(profile, std::move(own)).run();
}

void apply_view(Profile& profile, const CostView& view) {
  if (view.scripts && view.event == peak_name) throw bad_input("the peak is not known by script function; try Bytes");
  if (view.event) add_derived_event(profile, *view.event);
  if (view.scripts) return charge_to_scripts(profile, view.own_code || view.blame);
  // The peak is at the user's lines from the start.
  if (view.blame && view.event != peak_name) {
    blame_own_code(profile);
  } else if (view.own_code) {
    charge_to_own_code(profile);
  }
}

}  // namespace whittle
