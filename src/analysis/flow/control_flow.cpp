// Nothing here recurses: a function may have a million blocks.

#include "analysis/flow/control_flow.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "symbols/elf/instruction_set.h"

namespace whittle {
namespace {

struct Node {
  bool ends_in_branch = false;
  // Its number in a depth-first walk, and the number after those of all that the walk reached from it.
  Index number = no_index;
  Index end_number = no_index;
};

class FlowBuilder {
 public:
  explicit FlowBuilder(const Profile& profile)
      : profile_(profile), symbols_(whole_symbols(profile)), instructions_(profile.column_of("Ir"_event)) {}

  ControlFlow build() && {
    decode();
    form_blocks();
    connect_blocks();
    connect_indirect_jumps();
    number_depth_first();
    find_loops();
    choose_tests();
    return std::move(flow_);
  }

 private:
  struct Exits {
    Index target = no_index;  ///< A site of the same function.
    Count taken = 0;
    bool goes_on = true;
    bool is_branch = false;
    bool jumps_anywhere = false;
    bool is_target = false;
  };

  [[nodiscard]] Count runs_of(Index site) const { return profile_.site_costs[site][instructions_]; }
  [[nodiscard]] Index symbol_of(Index site) const {
    return symbols_[profile_.outermost(profile_.sites[site].frame).function];
  }
  [[nodiscard]] bool follows_previous(Index site) const {
    const Site& previous = profile_.sites[site - 1];
    return previous.address + previous.length == profile_.sites[site].address && symbol_of(site - 1) == symbol_of(site);
  }

  void decode() {
    const InstructionSet& instructions = *find_instruction_set(profile_.architecture);
    exits_.resize(profile_.sites.size());
    for (Index index = 0; index < exits_.size(); ++index) {
      const Site& site = profile_.sites[index];
      const Successors next = instructions.successors(std::span(site.bytes).first(site.length), site.address);
      Exits& exits = exits_[index];
      exits.goes_on = next.goes_on;
      exits.jumps_anywhere = next.jumps_anywhere;
      exits.taken = next.goes_on ? 0 : runs_of(index);
      const Index target = next.target ? site_at(profile_, site.object, *next.target) : no_index;
      if (target == no_index || symbol_of(target) != symbol_of(index)) continue;
      exits.target = target;
      exits_[target].is_target = true;
    }
    for (const Branch& branch : *profile_.branches) {
      exits_[branch.site].is_branch = true;
      exits_[branch.site].taken = branch.taken;
    }
  }

  void form_blocks() {
    block_of_.resize(exits_.size());
    for (Index site = 0; site < exits_.size(); ++site) {
      const bool continues = site > 0 && exits_[site - 1].goes_on && !exits_[site - 1].is_branch &&
                             !exits_[site].is_target && runs_of(site - 1) == runs_of(site) && follows_previous(site);
      if (!continues) {
        FlowBlock& block = flow_.blocks.emplace_back();
        block.first_site = site;
        block.runs = block.entries = runs_of(site);
      }
      flow_.blocks.back().end_site = site + 1;
      block_of_[site] = flow_.blocks.size() - 1;
    }
    nodes_.resize(flow_.blocks.size());
  }

  void add_edge(Index from, Index to, Count flow) {
    flow = std::min(flow, flow_.blocks[to].entries);
    if (flow <= 0) return;
    flow_.blocks[to].entries -= flow;
    flow_.blocks[from].out.push_back({to, flow});
    flow_.blocks[to].in.push_back({from, flow});
  }

  // Jumps come first, because their counts are exact, whereas a call may not have returned.
  void connect_blocks() {
    for (Index block = 0; block < nodes_.size(); ++block) {
      const Exits& exits = exits_[flow_.blocks[block].end_site - 1];
      nodes_[block].ends_in_branch = exits.is_branch;
      if (exits.target != no_index) add_edge(block, block_of_[exits.target], exits.taken);
    }
    for (Index block = 0; block + 1 < nodes_.size(); ++block) {
      const Index next = flow_.blocks[block].end_site;
      if (follows_previous(next)) add_edge(block, block + 1, runs_of(next - 1) - exits_[next - 1].taken);
    }
  }

  void connect_indirect_jumps() {
    const auto real_blocks = static_cast<Index>(nodes_.size());
    absl::flat_hash_map<Index, Index> hubs;
    for (Index block = 0; block < real_blocks; ++block) {
      const Index last = flow_.blocks[block].end_site - 1;
      if (!exits_[last].jumps_anywhere) continue;
      const auto [hub, is_new] = hubs.try_emplace(symbol_of(last), nodes_.size());
      if (is_new) {
        flow_.blocks.emplace_back();
        nodes_.emplace_back();
      }
      flow_.blocks[hub->second].runs += runs_of(last);
      flow_.blocks[hub->second].entries += runs_of(last);
      add_edge(block, hub->second, runs_of(last));
    }
    std::vector<bool> is_started(profile_.functions.size());
    for (Index block = 0; block < real_blocks; ++block) {
      const Index site = flow_.blocks[block].first_site;
      const Index symbol = symbol_of(site);
      const bool is_start = !is_started[symbol] && profile_.outermost(profile_.sites[site].frame).function == symbol;
      if (is_start) is_started[symbol] = true;
      const auto hub = hubs.find(symbol);
      if (!is_start && hub != hubs.end()) add_edge(hub->second, block, flow_.blocks[block].entries);
    }
  }

  /// Each function is walked from where it was most often entered, since an exception enters one in its midst.
  void number_depth_first() {
    std::vector<Index> roots(nodes_.size());
    std::iota(roots.begin(), roots.end(), 0);
    std::ranges::stable_sort(roots, std::greater(), [&](Index block) { return flow_.blocks[block].entries; });
    std::vector<std::pair<Index, size_t>> path;
    const auto visit = [&](Index block) {
      if (nodes_[block].number != no_index) return;
      nodes_[block].number = order_.size();
      order_.push_back(block);
      path.emplace_back(block, 0);
    };
    for (const Index root : roots) {
      for (visit(root); !path.empty();) {
        auto& [block, next] = path.back();
        if (next < flow_.blocks[block].out.size()) {
          visit(flow_.blocks[block].out[next++].block);
        } else {
          nodes_[block].end_number = order_.size();
          path.pop_back();
        }
      }
    }
  }

  [[nodiscard]] bool is_reached_from(Index block, Index header) const {
    return nodes_[header].number <= nodes_[block].number && nodes_[block].number < nodes_[header].end_number;
  }

  /// The header of the outermost loop so far that has the block, or else the block.
  Index collapsed(Index block) {
    while (collapsed_[block] != block) block = collapsed_[block] = collapsed_[collapsed_[block]];
    return block;
  }

  /// Inner loops come first, and each then counts as one block.
  void find_loops() {
    collapsed_.resize(nodes_.size());
    std::iota(collapsed_.begin(), collapsed_.end(), 0);
    for (size_t number = order_.size(); number-- > 0;) {
      const Index header = order_[number];
      std::vector<FlowEdge> back;
      std::ranges::copy_if(flow_.blocks[header].in, std::back_inserter(back),
                           [&](const FlowEdge& edge) { return is_reached_from(edge.block, header); });
      if (!back.empty()) add_loop(header, back);
    }
  }

  /// Where the test comes first, its last run starts no trip. After a test that comes last, a compiler may still put a
  /// few moves and the jump back.
  [[nodiscard]] bool is_tested_last(Index header, Index latch) const {
    constexpr Index most_after_test = 4;
    if (nodes_[latch].ends_in_branch) return true;
    const auto& in = flow_.blocks[latch].in;
    return flow_.blocks[latch].end_site - flow_.blocks[latch].first_site <= most_after_test && in.size() == 1 &&
           in[0].block != header && nodes_[in[0].block].ends_in_branch &&
           flow_.blocks[in[0].block].runs == flow_.blocks[header].runs;
  }

  void add_loop(Index header, std::vector<FlowEdge> pending) {
    const auto loop = static_cast<Index>(flow_.loops.size());
    Count returns = 0;
    for (const FlowEdge& edge : pending) returns += edge.flow;
    const Index latch = std::ranges::max(pending, {}, &FlowEdge::flow).block;
    const Count runs = flow_.blocks[header].runs;
    const Count trips = is_tested_last(header, latch) ? runs : returns;
    flow_.loops.push_back(
        {.header = header, .latch = latch, .entries = std::max<Count>(runs - returns, 1), .trips = trips});
    flow_.blocks[header].loop = loop;
    while (!pending.empty()) {
      const Index block = collapsed(pending.back().block);
      pending.pop_back();
      if (block == header || !is_reached_from(block, header)) continue;
      collapsed_[block] = header;
      Index& inner = flow_.blocks[block].loop;
      (inner == no_index ? inner : flow_.loops[inner].parent) = loop;
      pending.insert(pending.end(), flow_.blocks[block].in.begin(), flow_.blocks[block].in.end());
    }
  }

  [[nodiscard]] bool is_in(Index block, Index loop) const {
    Index outer = flow_.blocks[block].loop;
    while (outer < loop) outer = flow_.loops[outer].parent;
    return outer == loop;
  }

  /// The latch if it also leaves the loop, and else the branch that most often does.
  void choose_tests() {
    std::vector<Count> best(flow_.loops.size(), -1);
    for (Index block = 0; block < nodes_.size(); ++block) {
      const Index loop = flow_.blocks[block].loop;
      if (loop == no_index || !nodes_[block].ends_in_branch) continue;
      Count leaving = flow_.blocks[block].runs;
      for (const FlowEdge& edge : flow_.blocks[block].out) leaving -= is_in(edge.block, loop) ? edge.flow : 0;
      const bool is_latch = flow_.loops[loop].latch == block;
      const Count merit = is_latch && leaving > 0 ? INT64_MAX : leaving;
      if (merit <= best[loop] || (leaving == 0 && !is_latch)) continue;
      best[loop] = merit;
      flow_.loops[loop].test = flow_.blocks[block].end_site - 1;
    }
  }

  const Profile& profile_;
  const std::vector<Index> symbols_;
  const size_t instructions_;
  ControlFlow flow_;
  std::vector<Exits> exits_;
  std::vector<Index> block_of_;
  std::vector<Node> nodes_;
  std::vector<Index> order_;
  std::vector<Index> collapsed_;
};

}  // namespace

Index site_at(const Profile& profile, Index object, FileAddress address) {
  const auto place = [](const Site& site) { return std::pair(site.object, site.address); };
  const auto found = std::ranges::lower_bound(profile.sites, std::pair(object, address), {}, place);
  const bool is_there = found != profile.sites.end() && place(*found) == std::pair(object, address);
  return is_there ? static_cast<Index>(found - profile.sites.begin()) : no_index;
}

bool has_control_flow(const Profile& profile) {
  return profile.branches && find_instruction_set(profile.architecture) != nullptr;
}

ControlFlow control_flow(const Profile& profile) { return FlowBuilder(profile).build(); }

std::vector<Index> whole_symbols(const Profile& profile) {
  absl::flat_hash_map<std::tuple<std::string_view, Index, Index>, Index> by_name;
  std::vector<Index> whole(profile.functions.size());
  for (Index index = 0; index < whole.size(); ++index) {
    const Function& function = profile.functions[index];
    by_name.try_emplace({function.name, function.file, function.object}, index);
  }
  for (Index index = 0; index < whole.size(); ++index) {
    const Function& function = profile.functions[index];
    const std::string_view name = function.name;
    const size_t suffix = std::min(name.rfind(" [clone .cold"), name.rfind(".cold"));
    const auto found = by_name.find({name.substr(0, suffix), function.file, function.object});
    whole[index] = suffix == std::string_view::npos || found == by_name.end() ? index : found->second;
  }
  return whole;
}

}  // namespace whittle
