#include "project/gate/explanation.h"

#include <algorithm>

#include "analysis/rollup/blame.h"
#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/own_code.h"
#include "base/error.h"

namespace whittle {
namespace {

/// A profile's cost in one event, by where the code came from.
struct Origins {
  Count inlined_library = 0;
  Count called_library = 0;
  bool has_own_code = false;
};

Origins origins_of(const Profile& profile, const std::string& event) {
  const std::vector<Index> own = own_frames(profile);
  const std::optional<size_t> column = profile.find_event(event);
  Origins origins;
  for (size_t site = 0; column && site < profile.sites.size(); ++site) {
    const Index frame = profile.sites[site].frame;
    origins.has_own_code |= own[frame] != no_index;
    if (own[frame] == frame) continue;
    (own[frame] == no_index ? origins.called_library : origins.inlined_library) += profile.site_costs[site][*column];
  }
  return origins;
}

/// Throws where the run fails.
Profile measure_again(Measurer& measurer, const Subject& subject) {
  for (const Reuse reuse : {Reuse::successes, Reuse::none}) {
    const KeyedResult measured = measurer.results(subject, reuse).front();
    if (!measured.result.ok()) throw could_not_measure("{}", measured.result.failure_headline());
    // An older version of whittle stored paths without their sites.
    std::optional<Profile> profile = measurer.store().profile(measured.key);
    if (profile && has_call_sites(*profile)) return std::move(*profile);
  }
  throw could_not_measure("the run made no calls");
}

ProfileDiff diff_in_view(Profile before, Profile after, const CostView& view) {
  apply_view(before, view);
  apply_view(after, view);
  return diff_profiles(before, after, view.event);
}

}  // namespace

std::optional<ProfileDiff> explain_by_own_lines(const Measurer& measurer, size_t benchmark, const ExplainedSide& before,
                                                const ExplainedSide& after, const ProfileDiff& diff,
                                                std::vector<std::string>& warnings) {
  const Origins old_origins = origins_of(before.profile, diff.event);
  const Origins new_origins = origins_of(after.profile, diff.event);
  if (!old_origins.has_own_code || !new_origins.has_own_code) return std::nullopt;
  // A new build moves the loader's work a little, which is not worth two more runs.
  const auto matters = [&](Count Origins::* part) {
    return std::abs(new_origins.*part - old_origins.*part) > std::abs(diff.total.delta()) / 100;
  };
  const CostView blamed{.event = diff.event, .blame = true};
  if (matters(&Origins::called_library)) {
    if (has_call_sites(before.profile) && has_call_sites(after.profile))
      return diff_in_view(before.profile, after.profile, blamed);
    try {
      if (const std::unique_ptr<Measurer> again = measurer.with_call_graph(benchmark)) {
        Profile now = measure_again(*again, after.subject);
        return diff_in_view(measure_again(*again, before.subject), std::move(now), blamed);
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::interrupted) throw;
      warnings.push_back(
          fmt::format("the change of {} is not traced to your own lines, as a run with --calls failed: {}",
                      measurer.config().benchmarks[benchmark].name, error.what()));
    }
  }
  if (!matters(&Origins::inlined_library)) return std::nullopt;
  return diff_in_view(before.profile, after.profile, {.event = diff.event, .own_code = true});
}

}  // namespace whittle
