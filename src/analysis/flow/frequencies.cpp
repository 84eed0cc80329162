#include "analysis/flow/frequencies.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "analysis/flow/control_flow.h"
#include "base/function_name.h"

namespace whittle {
namespace {

/// A copy of a function's code: a symbol with its cold piece, or one inlining.
struct Scope {
  Index function;
  Index call = no_index;    ///< The frame of its inlined call.
  Index parent = no_index;  ///< Always an earlier scope.
  Count entries = 0;
};

class Counter {
 public:
  explicit Counter(const Profile& profile) : profile_(profile), flow_(control_flow(profile)) { find_scopes(); }

  Frequencies count() && {
    Frequencies result;
    count_entries(result);
    count_runs(result);
    list_branches(result);
    return result;
  }

 private:
  void find_scopes() {
    const std::vector<Index> symbols = whole_symbols(profile_);
    absl::flat_hash_map<std::tuple<Index, Index, uint32_t>, Index> scopes;
    for (Index index = 0; index < profile_.frames.size(); ++index) {
      const Frame& frame = profile_.frames[index];
      const Index call = frame.inlined_into == no_index ? no_index : same_line_[frame.inlined_into];
      const auto [scope, is_new] = scopes.try_emplace({symbols[frame.function], call, frame.copy}, scopes_.size());
      if (is_new) scopes_.push_back({symbols[frame.function], call, call == no_index ? no_index : scope_of_[call]});
      scope_of_.push_back(scope->second);
      same_line_.push_back(lines_.try_emplace({scope->second, frame.file, frame.line}, index).first->second);
    }
  }

  [[nodiscard]] Index scope_at(Index site) const { return scope_of_[profile_.sites[site].frame]; }

  [[nodiscard]] Index innermost_common(Index one, Index other) const {
    while (one != other && one != no_index && other != no_index) {
      Index& later = one > other ? one : other;
      later = scopes_[later].parent;
    }
    return one == other ? one : no_index;
  }

  /// The test of a caller's loop can be inlined code too, so a loop is a scope's own only if all that runs on every
  /// trip is.
  [[nodiscard]] Index owner_of(const Loop& loop) const {
    std::optional<Index> owner;
    for (const Index index : {loop.header, loop.latch}) {
      const FlowBlock& block = flow_.blocks[index];
      for (Index site = block.first_site; site < block.end_site; ++site) {
        if (profile_.frames[profile_.sites[site].frame].line == 0) continue;
        owner = innermost_common(owner.value_or(scope_at(site)), scope_at(site));
      }
    }
    return owner.value_or(no_index);
  }

  void count_entries(Frequencies& result) {
    std::vector<Index> owners;
    owners.reserve(flow_.loops.size());
    for (const Loop& loop : flow_.loops) owners.push_back(owner_of(loop));
    result.entries.resize(profile_.functions.size());
    std::vector<bool> is_started(profile_.functions.size());
    for (const FlowBlock& block : flow_.blocks) {
      for (Index site = block.first_site; site < block.end_site; ++site) {
        if (site != block.first_site && scope_at(site) == scope_at(site - 1)) continue;
        const Index symbol = profile_.outermost(profile_.sites[site].frame).function;
        if (!is_started[symbol] && !is_split_piece(profile_.functions[symbol].name))
          result.entries[symbol] = block.entries;
        is_started[symbol] = true;
        Count runs = block.runs;
        Index loop = block.loop;
        for (Index scope = scope_at(site); scopes_[scope].parent != no_index; scope = scopes_[scope].parent) {
          for (; loop != no_index && innermost_common(owners[loop], scope) == scope; loop = flow_.loops[loop].parent) {
            runs = flow_.loops[loop].entries;
          }
          scopes_[scope].entries = std::max(scopes_[scope].entries, runs);
        }
      }
    }
    result.inlined_entries.resize(profile_.functions.size());
    for (const Scope& scope : scopes_) {
      if (scope.call != no_index && !is_part_of_caller(scope)) result.inlined_entries[scope.function] += scope.entries;
    }
  }

  /// GCC splits a function, inlines the part again, and says that the line of the definition has called it.
  [[nodiscard]] bool is_part_of_caller(const Scope& scope) const {
    const Frame& call = profile_.frames[scope.call];
    const Function& caller = profile_.functions[call.function];
    const Function& function = profile_.functions[scope.function];
    return call.line == function.line && caller.file == function.file &&
           without_clone_suffix(caller.name) == without_clone_suffix(function.name);
  }

  /// Debug information often leaves some instructions of an inlined line to the caller. They are no second copy of it.
  [[nodiscard]] Index same_line_further_out(Index index) const {
    constexpr int deepest = 32;
    const Frame& frame = profile_.frames[index];
    const Scope& own = scopes_[scope_of_[index]];
    Index scope = own.parent;
    for (int depth = 0; depth < deepest && scope != no_index; ++depth, scope = scopes_[scope].parent) {
      if (scopes_[scope].function == own.function) break;
      if (const auto found = lines_.find({scope, frame.file, frame.line}); found != lines_.end()) return found->second;
    }
    return no_index;
  }

  void count_runs(Frequencies& result) const {
    std::vector<Count> most(profile_.frames.size());
    const auto raise = [&](Index frame, Count runs) {
      most[same_line_[frame]] = std::max(most[same_line_[frame]], runs);
    };
    for (const FlowBlock& block : flow_.blocks) {
      for (Index site = block.first_site; site < block.end_site; ++site) raise(profile_.sites[site].frame, block.runs);
    }
    for (const Scope& scope : scopes_) {
      if (scope.call != no_index) raise(scope.call, scope.entries);
    }
    std::vector<Count> further_in(most.size());
    for (Index index = 0; index < most.size(); ++index) {
      const Index outer = most[index] == 0 ? no_index : same_line_further_out(index);
      if (outer != no_index) further_in[outer] += most[index];
    }
    for (Index index = 0; index < most.size(); ++index) {
      const Frame& frame = profile_.frames[index];
      if (frame.file == no_index || frame.line == 0) continue;
      result.runs[{frame.file, frame.line}] += std::max<Count>(most[index] - further_in[index], 0);
    }
    for (Index file = 0; file < profile_.files.size(); ++file) {
      for (const uint32_t line : profile_.files[file].lines_not_run) result.runs.try_emplace({file, line});
    }
  }

  void list_branches(Frequencies& result) const {
    const size_t instructions = profile_.column_of("Ir"_event);
    for (const auto [site, taken] : *profile_.branches) {
      result.branches.push_back({site, taken, profile_.site_costs[site][instructions] - taken});
    }
    for (const Loop& loop : flow_.loops) {
      if (loop.test == no_index) continue;
      BranchCounts& test = *std::ranges::lower_bound(result.branches, loop.test, {}, &BranchCounts::site);
      test.loop_entries = loop.entries;
      test.loop_trips = loop.trips;
    }
  }

  const Profile& profile_;
  const ControlFlow flow_;
  std::vector<Scope> scopes_;
  absl::flat_hash_map<std::tuple<Index, Index, uint32_t>, Index> lines_;  ///< Frames, by scope, file and line.
  // By frame.
  std::vector<Index> scope_of_;
  std::vector<Index> same_line_;  ///< The first frame of the same line in the same scope.
};

}  // namespace

std::optional<BranchCounts> branch_at(const Profile& profile, Index site) {
  if (!profile.branches) return std::nullopt;
  const auto found = std::ranges::lower_bound(*profile.branches, site, {}, &Branch::site);
  if (found == profile.branches->end() || found->site != site) return std::nullopt;
  return BranchCounts{site, found->taken, profile.site_costs[site][profile.column_of("Ir"_event)] - found->taken};
}

std::optional<Frequencies> frequencies_of(const Profile& profile) {
  return has_control_flow(profile) ? std::optional(Counter(profile).count()) : std::nullopt;
}

}  // namespace whittle
