#include "project/gate/explanation.h"

#include <algorithm>

#include "analysis/rollup/blame.h"
#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/cases.h"
#include "analysis/rollup/derived_events.h"
#include "analysis/rollup/own_code.h"
#include "analysis/rollup/script_view.h"
#include "base/error.h"
#include "measure/measure.h"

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

ProfileDiff diff_in_view(Profile before, Profile after, const CostView& view) {
  apply_view(before, view);
  apply_view(after, view);
  return diff_profiles(before, after, view.event);
}

/// A region alone also has the regions within it, and any others of its name, so it may tell of another change.
bool change_alike(const Sides<const Profile*>& one, const Sides<const Profile*>& other, const std::string& event) {
  const auto change = [&](const Sides<const Profile*>& both) {
    const auto total = [&](Side side) { return both[side]->totals()[both[side]->find_event(event).value()]; };
    return total(new_side) - total(old_side);
  };
  return std::abs(change(one) - change(other)) <= std::abs(change(other)) / 4;
}

}  // namespace

std::optional<Sides<Profile>> Explainer::with_call_graphs(const std::string& event) {
  Sides<Profile> both;
  if (has_call_sites(*profiles_[old_side]) && has_call_sites(*profiles_[new_side])) {
    both = {*profiles_[old_side], *profiles_[new_side]};
  } else if (reruns_ != nullptr && resolve_engine(benchmark_.run.engine) == Engine::native) {
    Benchmark with_calls = benchmark_;
    with_calls.run.settings.calls = true;
    if (is_of_harness(*profiles_[new_side])) {
      // A region adds its own name to the benchmark's.
      const bool has_region = !benchmark_.run.region_functions.empty();
      with_calls.run.only_case = has_region ? case_name_.substr(0, case_name_.rfind('/')) : case_name_;
    } else if (!case_name_.empty()) {
      with_calls.run.region_functions = {case_name_.substr(case_name_.rfind('/') + 1)};
    }
    try {
      both = reruns_->profiles(with_calls);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::interrupted) throw;
      if (case_name_.empty())
        warnings_.push_back(
            fmt::format("the change of {} is not traced to your own lines, as a run with --calls failed: {}",
                        benchmark_.name, error.what()));
      reruns_ = nullptr;
    }
  }
  if (!std::ranges::all_of(both, has_call_sites)) return std::nullopt;
  for (Profile& profile : both) add_derived_event(profile, event);
  if (!case_name_.empty() && !change_alike({&both[old_side], &both[new_side]}, profiles_, event)) return std::nullopt;
  return both;
}

const ProfileDiff* Explainer::inclusive(const std::string& event) {
  if (!inclusive_.contains(event)) {
    const std::optional<Sides<Profile>> both = event == peak_name ? std::nullopt : with_call_graphs(event);
    if (!both) return nullptr;
    inclusive_.emplace(event, diff_profiles(both->front(), both->back(), event, CostKind::inclusive));
  }
  return &inclusive_.at(event);
}

std::optional<ProfileDiff> Explainer::by_own_lines(const ProfileDiff& diff) {
  if (diff.total.delta() == 0) return std::nullopt;
  if (benchmark_.run.settings.script_functions && diff.event != peak_name) {
    if (auto both = with_call_graphs(diff.event); both && std::ranges::all_of(*both, has_script_calls)) {
      return diff_in_view(std::move(both->front()), std::move(both->back()),
                          {.event = diff.event, .own_code = true, .scripts = true});
    }
  }
  const Origins before = origins_of(*profiles_[old_side], diff.event);
  const Origins after = origins_of(*profiles_[new_side], diff.event);
  if (!before.has_own_code || !after.has_own_code) return std::nullopt;
  // A new build moves the loader's work a little, which is not worth two more runs.
  const auto matters = [&](Count Origins::* part) {
    return std::abs(after.*part - before.*part) > std::abs(diff.total.delta()) / 100;
  };
  if (auto both = matters(&Origins::called_library) ? with_call_graphs(diff.event) : std::nullopt) {
    return diff_in_view(std::move(both->front()), std::move(both->back()), {.event = diff.event, .blame = true});
  }
  if (!matters(&Origins::inlined_library)) return std::nullopt;
  return diff_in_view(*profiles_[old_side], *profiles_[new_side], {.event = diff.event, .own_code = true});
}

}  // namespace whittle
