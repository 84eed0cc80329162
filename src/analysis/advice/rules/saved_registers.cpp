// A function that calls another must keep its values in registers that survive the call, and first save what those
// held. If the call is rare, every other entry pays for that too:
//
//     push rbx              The common path needs neither of these
//     mov  rbx, rdi
//     cmp  [rdi+8], 0
//     jz   refill           ...but this path needs `rbx` after a call.
//
// Call a block *heavy* if it makes a call or is in a loop that most entries skip, and *common* if it lies on a way from
// the saves to an exit that has no heavy block.

#include <absl/container/flat_hash_set.h>

#include <bit>

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

using Role = Operation::Role;
using Blocks = absl::flat_hash_set<Index>;
using Edges = decltype(FlowBlock::out) FlowBlock::*;

class SavingFunction {
 public:
  SavingFunction(const Code& code, const CodeSymbol& symbol, Index first_save)
      : code_(code), symbol_(symbol), start_(code.block_index(first_save)), entries_(code.runs(first_save)) {
    for (const Index each : reached({start_}, &FlowBlock::out, {})) {
      if (is_heavy(block(each))) heavy_.insert(each);
    }
    const Blocks light = reached({start_}, &FlowBlock::out, heavy_);
    std::vector<Index> exits;
    std::ranges::copy_if(light, std::back_inserter(exits), [&](Index each) { return leaving(block(each)) > 0; });
    for (const Index each : reached(exits, &FlowBlock::in, heavy_)) {
      if (light.contains(each)) common_.push_back(each);
    }
    std::ranges::sort(common_);
  }

  /// `call_cost` is the mean that a caller spends on calling the function.
  [[nodiscard]] std::optional<Finding> finding(double call_cost) const {
    const Count quick = fewest_quick_exits();
    const auto [saves, spare] = saved_and_spare_registers();
    const std::map<OwnLine, Count> rare = rare_lines();
    if (quick * 2 < entries_ || spare <= 0 || rare.empty()) return std::nullopt;

    const Count most_quick = most_quick_exits();
    Count at_most = 0;
    Count common_cost = 0;
    for (const Index each : common_) {
      const auto overhead = std::ranges::count_if(sites_of(block(each)), [&](Index site) { return is_overhead(site); });
      at_most += overhead * std::min(block(each).runs, most_quick);
      common_cost += std::ssize(sites_of(block(each))) * block(each).runs;
    }
    at_most -= 2 * (saves - spare) * most_quick;
    // What is left of a short function, the compiler may then inline.
    constexpr Count longest_inlined = 24;
    if (common_cost - at_most <= most_quick * longest_inlined) at_most += times(most_quick, call_cost);
    const OwnLine place = code_.definition_of(symbol_);
    return Finding{
        .place = place,
        .at_most = at_most,
        .evidence = fmt::format(
            "{}{} of {} take a short path, yet save {} for {}.", quick < most_quick ? "At least " : "",
            with_commas(quick), counted(entries_, "call"), counted(spare, "register"),
            heavy_.empty() ? "code that never ran, beyond " + line_text(code_.profile(), rare.begin()->first, place)
                           : "rarer work at " + busiest_lines(code_.profile(), rare, place)),
        .advice = "Move the rare path to a function of its own that is never inlined, and call that last.",
        .counts = {{"calls", entries_}, {"short_calls", quick}, {"registers", spare}}};
  }

 private:
  [[nodiscard]] const FlowBlock& block(Index index) const { return code_.flow().blocks[index]; }

  [[nodiscard]] Blocks reached(std::vector<Index> pending, Edges edges, const Blocks& avoided) const {
    Blocks found;
    while (!pending.empty()) {
      const Index each = pending.back();
      pending.pop_back();
      if (avoided.contains(each) || !found.insert(each).second) continue;
      for (const FlowEdge& edge : block(each).*edges) pending.push_back(edge.block);
    }
    return found;
  }

  [[nodiscard]] Index first_call(const FlowBlock& each) const {
    const auto sites = sites_of(each);
    const auto call = std::ranges::find(sites, Role::call, [&](Index site) { return code_.operation(site).role; });
    return call == sites.end() ? no_index : *call;
  }

  [[nodiscard]] bool is_heavy(const FlowBlock& each) const {
    const std::vector<Loop>& loops = code_.flow().loops;
    Index outermost = each.loop;
    while (outermost != no_index && loops[outermost].parent != no_index) outermost = loops[outermost].parent;
    return first_call(each) != no_index || (outermost != no_index && loops[outermost].entries * 4 <= entries_);
  }

  /// By a return or a tail call.
  static Count leaving(const FlowBlock& each) {
    Count left = each.runs;
    for (const FlowEdge& edge : each.out) left -= edge.flow;
    return left;
  }

  /// Counts do not say which entry took which path, but they give two lower bounds. One supposes that no entry meets
  /// two heavy blocks. The other counts only those that come from before all heavy blocks to beyond them all.
  [[nodiscard]] Count fewest_quick_exits() const {
    const std::vector<Index> heavy(heavy_.begin(), heavy_.end());
    const Blocks after_heavy = reached(heavy, &FlowBlock::out, {});
    const Blocks before_heavy = reached(heavy, &FlowBlock::in, {});
    if (!before_heavy.contains(start_)) return entries_;
    Count diverted = 0;
    Count passed = 0;
    for (const Index each : reached({start_}, &FlowBlock::out, heavy_)) {
      const bool is_undecided = before_heavy.contains(each) && !after_heavy.contains(each);
      if (is_undecided) passed += leaving(block(each));
      for (const FlowEdge& edge : block(each).out) {
        if (heavy_.contains(edge.block)) diverted += edge.flow;
        if (is_undecided && !before_heavy.contains(edge.block)) passed += edge.flow;
      }
    }
    return common_.empty() ? 0 : std::max(passed, entries_ - diverted);
  }

  [[nodiscard]] Count most_quick_exits() const {
    Count slow = 0;
    for (const Index each : heavy_) slow = std::max(slow, block(each).loop == no_index ? block(each).runs : 0);
    return std::max(entries_ - slow, fewest_quick_exits());
  }

  [[nodiscard]] bool is_overhead(Index site) const {
    const Operation& operation = code_.operation(site);
    const CallingConvention& convention = code_.convention();
    const bool is_in_prologue = code_.block_index(site) == start_;
    switch (operation.role) {
      case Role::save:
      case Role::restore:
      case Role::frame:
      case Role::canary:
        return true;
      case Role::copy:
        return ((operation.reads | operation.writes) & convention.preserved) != 0;
      default:
        return is_in_prologue && operation.stores && operation.memory.registers == convention.stack_pointer;
    }
  }

  /// A common path that uses more registers than it may change freely has need of some saves itself.
  [[nodiscard]] std::pair<Count, Count> saved_and_spare_registers() const {
    constexpr Count rarity = 20;
    const CallingConvention& convention = code_.convention();
    RegisterSet saved = 0;
    RegisterSet frame_pointer = 0;
    RegisterSet used = 0;
    for (const Index each : common_) {
      // With nothing heavy to move out, all that ran must do without the saves.
      if (!heavy_.empty() && block(each).runs * rarity < entries_) continue;
      for (const Index site : sites_of(block(each))) {
        const Operation& operation = code_.operation(site);
        if (operation.role == Role::save) saved |= operation.reads;
        if (operation.role == Role::frame) frame_pointer |= operation.writes;
        if (!is_overhead(site)) used |= operation.reads | operation.writes;
      }
    }
    // An argument that only the rare path reads still takes up a register, and another one if its own is wanted.
    for (const Index site : sites_of(block(start_))) {
      const Operation& operation = code_.operation(site);
      if (operation.role == Role::copy) used |= (used & operation.reads) != 0 ? operation.writes : operation.reads;
    }
    const Count saves = std::popcount(saved & convention.preserved & ~frame_pointer);
    const int wanted = std::popcount(used & (convention.scratch | convention.preserved) & ~frame_pointer);
    return {saves, saves - std::max(0, wanted - std::popcount(convention.scratch))};
  }

  /// The calls and loops that ran, or else the tests that guard code that never did.
  [[nodiscard]] std::map<OwnLine, Count> rare_lines() const {
    std::map<OwnLine, Count> lines;
    const auto add = [&](Index site, Count runs) {
      if (code_.is_own(site)) lines[code_.line_of(site)] += runs;
    };
    for (const Index each : heavy_) {
      const FlowBlock& heavy = block(each);
      if (const Index call = first_call(heavy); call != no_index) {
        add(call, heavy.runs);
      } else if (const Loop& loop = code_.flow().loops[heavy.loop]; loop.header == each && loop.test != no_index) {
        add(loop.test, loop.entries);
      }
    }
    if (!lines.empty()) return lines;
    for (const Index each : common_) {
      if (sites_of(block(each)).empty()) continue;
      const Index last = block(each).end_site - 1;
      if (code_.operation(last).role != Role::branch) continue;
      if (code_.target_of(last) == no_index || code_.next(last) == no_index) add(last, 0);
    }
    return lines;
  }

  const Code& code_;
  const CodeSymbol& symbol_;
  Index start_;
  Count entries_;
  Blocks heavy_;
  std::vector<Index> common_;
};

}  // namespace

Findings saved_registers(const Reading& reading) {
  constexpr Count most_overhead = 32;
  const Code& code = reading.code;
  std::map<const CodeSymbol*, Count> call_costs;
  for (const Call& call : reading.calls.of_own_code()) {
    const Count with_return = reading.calls.glue(call.site) + 1;
    if (code.operation(call.site).target) call_costs[call.callee] += call.calls * with_return;
  }

  Findings findings;
  for (const CodeSymbol& symbol : code.symbols()) {
    if (symbol.entries * most_overhead < code.least_saving() || !code.is_own(symbol)) continue;
    // A compiler may put off the saves until after the first tests, and then there can be several sets of them.
    Index busiest_save = no_index;
    for (const Index site : symbol.sites) {
      if (code.runs(site) > symbol.entries || code.block_at(site).loop != no_index) continue;
      if (busiest_save != no_index && code.runs(site) <= code.runs(busiest_save)) continue;
      const Operation& operation = code.operation(site);
      if (operation.role == Role::save && (operation.reads & code.convention().preserved) != 0) busiest_save = site;
    }
    if (busiest_save == no_index) continue;
    if (auto finding = SavingFunction(code, symbol, busiest_save).finding(mean_of(call_costs[&symbol], symbol.entries)))
      findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace whittle
