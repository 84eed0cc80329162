#include "analysis/advice/heap_sites.h"

#include <absl/strings/ascii.h>

#include <numeric>

#include "analysis/rollup/rollup.h"
#include "base/function_name.h"

namespace whittle {
namespace {

bool wraps_allocator(const Profile& profile, const Frame& frame) {
  const std::string name = absl::AsciiStrToLower(abbreviated_function(source_name(profile, frame.function), 0));
  return name.find("alloc") != std::string::npos || name.ends_with("dup") || name.starts_with("operator new");
}

struct Asker {
  Index site = no_index;
  OwnLine line;
};

/// The innermost line of the user's that is in no wrapper, or failing that the outermost that is in one.
Asker asker_of(const Code& code, const HeapUse& use) {
  const Profile& profile = code.profile();
  Asker asker;
  for (const Index site : use.path) {
    if (site == no_index || !code.is_own(site)) continue;
    for (Index frame = profile.sites[site].frame; frame != no_index; frame = profile.frames[frame].inlined_into) {
      if (!code.is_own_frame(frame)) continue;
      const Frame& place = profile.frames[frame];
      asker = {site, {place.function, place.file, place.line}};
      if (use.action != HeapAction::allocate || !wraps_allocator(profile, place)) return asker;
    }
  }
  return asker;
}

}  // namespace

std::map<OwnLine, HeapLine> heap_lines(const Reading& reading, HeapAction action) {
  const Code& code = reading.code;
  const Calls& calls = reading.calls;
  std::map<OwnLine, HeapLine> lines;
  if (!code.profile().heap || !code.has_instructions()) return lines;
  const auto cost_of_one = [&](const Call& call) { return mean_of(calls.whole_cost(call), call.calls); };
  for (const HeapUse& use : code.profile().heap->uses) {
    if (use.action != action || use.path.front() == no_index) continue;
    const Asker asker = asker_of(code, use);
    const std::optional<Call> own_call = asker.site == no_index ? std::nullopt : calls.at(asker.site);
    if (!own_call) continue;
    HeapLine& line = lines[asker.line];
    line.counts += use.counts;
    line.is_direct &= asker.site == use.path.front();

    // The line's own call is the cost if it does little else, as with a wrapper or the constructor of a string.
    constexpr double most_wrapping = 8;
    const double inner = cost_of_one(calls.at(use.path.front()).value_or(*own_call));
    const double outer = cost_of_one(*own_call);
    const bool is_wrapper = outer > inner && outer <= most_wrapping * inner && use.counts.calls <= own_call->calls;
    const double held_back = mean_of(reading.worth_of(*own_call), own_call->calls) - outer;
    line.cost += times(use.counts.calls, is_wrapper ? outer : std::min(inner, outer));
    line.cost += times(std::min(use.counts.calls, own_call->calls), std::min(held_back, inner));
    line.own_cost += times(std::min(use.counts.calls, own_call->calls), outer);
    if (is_wrapper && own_call->callee != nullptr && code.is_own(*own_call->callee))
      line.wrapping_cost += times(use.counts.calls, outer - inner);
  }
  return lines;
}

Count calls_up_to(const HeapCounts& counts, uint64_t bytes) {
  const auto classes = std::span(counts.calls_by_size).first(size_class_of(bytes) + 1);
  return std::accumulate(classes.begin(), classes.end(), Count{0});
}

}  // namespace whittle
