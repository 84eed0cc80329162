#include "analysis/annotate/line_details.h"

#include <absl/container/flat_hash_map.h>

#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/inclusive.h"
#include "analysis/rollup/own_code.h"
#include "analysis/rollup/rollup.h"

namespace whittle {
namespace {

bool has_line(const Frame& frame) { return frame.file != no_index && frame.line != 0; }

/// "memcpy" for "memcpy@plt", and empty for a function that is no stub.
std::string_view stubs_target(const Profile& profile, Index function) {
  constexpr std::string_view suffix = "@plt";
  const std::string_view name = profile.functions[function].name;
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : "";
}

class CalleeLister {
 public:
  CalleeLister(LineDetails& details, const Profile& profile)
      : details_(details),
        profile_(profile),
        merged_(source_functions(profile)),
        has_own_code_(profile.functions.size()) {
    const std::vector<Index> own = own_frames(profile);
    for (Index frame = 0; frame < own.size(); ++frame) {
      if (own[frame] == frame) has_own_code_[profile.frames[frame].function] = true;
    }
  }

  void run() {
    CostTable by_frame = costs_by_frame(profile_);
    const std::vector<SiteCalls> all = calls_by_site(profile_, Recursion::to_innermost_line);
    for (auto first = all.begin(); first != all.end();) {
      const auto end = std::find_if(first, all.end(), [&](const SiteCalls& each) { return each.site != first->site; });
      if (first->site != no_index) add_site({first, end}, by_frame);
      first = end;
    }
    for (Index index = by_frame.size(); index-- > 0;) {
      const Frame& frame = profile_.frames[index];
      if (frame.inlined_into == no_index || std::ranges::all_of(by_frame[index], std::logical_not())) continue;
      add_costs(by_frame[frame.inlined_into], by_frame[index]);
      const std::span<const Count> cost = by_frame[index];
      add(frame.inlined_into, {.name = source_name(profile_, frame.function),
                               .cost = {cost.begin(), cost.end()},
                               .is_library = !has_own_code_[frame.function]});
    }
  }

 private:
  /// Whether all of a site's calls went through its one stub.
  [[nodiscard]] bool is_direct(std::span<const SiteCalls> calls) const {
    const Count runs = profile_.site_costs[calls.front().site][Profile::default_event];
    return std::ranges::any_of(calls, [&](const SiteCalls& each) {
      return each.calls == runs && !stubs_target(profile_, each.callee).empty();
    });
  }

  /// A PLT stub and what it leads to are one call, and the stub has the name that the source uses.
  void add_site(std::span<const SiteCalls> calls, CostTable& by_frame) {
    const Index frame = profile_.sites[calls.front().site].frame;
    const auto is_stub = [&](const SiteCalls& each) { return !stubs_target(profile_, each.callee).empty(); };
    const auto stub = std::ranges::count_if(calls, is_stub) == 1 && is_direct(calls)
                          ? std::ranges::find_if(calls, is_stub)
                          : calls.end();
    const bool is_library =
        std::ranges::none_of(calls, [&](const SiteCalls& each) { return has_own_code_[each.callee]; });
    for (const SiteCalls& each : calls) {
      const Index charged = frame_to_charge(profile_, merged_, each);
      add_costs(by_frame[charged], each.cost);
      if (charged != frame) {
        const std::string_view name = source_name(profile_, each.callee);
        add(frame, {name, each.calls, Costs(each.cost.size()), !has_own_code_[each.callee], true}, true);
        add(charged, {name, 0, each.cost, !has_own_code_[each.callee]});
      } else if (stub == calls.end()) {
        add(frame,
            {source_name(profile_, each.callee), each.calls, each.cost, !has_own_code_[each.callee], each.is_recursive},
            true);
      } else {
        add(frame,
            {stubs_target(profile_, stub->callee), &each == &*stub ? each.calls : 0, each.cost, is_library,
             each.is_recursive},
            true);
      }
    }
  }

  void add(Index frame, const LineCallee& callee, bool is_called = false) {
    const Frame& place = profile_.frames[frame];
    if (!has_line(place)) return;
    std::vector<LineCallee>& callees = details_[{place.file, place.line}].callees;
    const auto [position, is_new] =
        positions_.try_emplace({place.file, place.line, callee.name, is_called}, callees.size());
    if (is_new) return callees.push_back(callee);
    LineCallee& sum = callees[position->second];
    sum.calls += callee.calls;
    sum.is_recursive |= callee.is_recursive;
    add_costs(sum.cost, callee.cost);
  }

  LineDetails& details_;
  const Profile& profile_;
  const std::vector<Index> merged_;
  std::vector<bool> has_own_code_;  ///< By function.
  absl::flat_hash_map<std::tuple<Index, uint32_t, std::string_view, bool>, size_t> positions_;
};

}  // namespace

LineDetails frequencies_by_line(const Profile& profile, const std::optional<Frequencies>& frequencies) {
  LineDetails details;
  if (!frequencies) return details;
  for (const auto& [line, runs] : frequencies->runs) details.emplace_hint(details.end(), line, LineDetail{runs});
  for (const BranchCounts& branch : frequencies->branches) {
    const Frame& frame = profile.frames[profile.sites[branch.site].frame];
    if (has_line(frame)) details[{frame.file, frame.line}].branches.push_back(branch);
  }
  return details;
}

void add_callees(LineDetails& details, const Profile& profile, size_t order_event) {
  if (!has_call_sites(profile)) return;
  CalleeLister(details, profile).run();
  for (auto& [line, detail] : details) {
    std::ranges::stable_sort(detail.callees, std::greater(),
                             [&](const LineCallee& callee) { return callee.cost[order_event]; });
  }
}

}  // namespace whittle
