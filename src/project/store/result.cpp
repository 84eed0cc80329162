#include "project/store/result.h"

#include <algorithm>
#include <array>

#include "analysis/rollup/cases.h"
#include "analysis/rollup/derived_events.h"
#include "base/text.h"

namespace whittle {

std::string_view status_name(Status status) {
  constexpr std::array names{"ok", "build-failed", "run-failed", "timeout"};
  return names.at(static_cast<size_t>(status));
}

std::optional<Count> Result::total(std::string_view event) const {
  const auto found = std::ranges::find(events, event);
  return ok() && found != events.end() ? std::optional(totals.at(found - events.begin())) : std::nullopt;
}

std::string_view Result::failure_headline() const { return std::string_view(failure).substr(0, failure.find('\n')); }

Result Result::of_case(const std::string& name, const std::set<std::string>& inner, Count iterations) const {
  if (!ok()) return *this;
  const auto found = cases.find(valid_utf8(name));
  if (found == cases.end()) return {.status = Status::run_failed, .failure = "the benchmark has no case " + name};
  const CaseResult& whole = found->second;
  Result part{.events = events, .totals = whole.totals, .totals_by_seed = whole.totals_by_seed};
  part.events.resize(part.totals.size());
  for (const std::string& other : inner) {
    const auto more = cases.find(other);
    if (more == cases.end()) continue;
    add_costs(part.totals, more->second.totals);
    for (size_t seed = 0; seed < part.totals_by_seed.size(); ++seed) {
      add_costs(part.totals_by_seed[seed], more->second.totals_by_seed[seed]);
    }
  }
  for (Count& count : part.totals) count = for_iterations(count, whole.iterations, iterations);
  for (Costs& costs : part.totals_by_seed) {
    for (Count& count : costs) count = for_iterations(count, whole.iterations, iterations);
  }
  return part;
}

Result Result::without_cases(const std::set<std::string>& names) const {
  Result rest{.events = events, .totals = totals, .totals_by_seed = totals_by_seed};
  const auto subtract = [](Costs& from, const Costs& part) {
    std::transform(part.begin(), part.end(), from.begin(), from.begin(),
                   [](Count some, Count all) { return all - some; });
  };
  for (const auto& [name, each] : cases) {
    if (!names.contains(name)) continue;
    subtract(rest.totals, each.totals);
    for (size_t seed = 0; seed < each.totals_by_seed.size(); ++seed) {
      subtract(rest.totals_by_seed.at(seed), each.totals_by_seed[seed]);
    }
  }
  return rest;
}

Result result_of(const Profile& profile) {
  Result result{.events = events_with_peak(profile), .totals = totals_with_peak(profile)};
  for (const Case& each : profile.cases) result.cases[valid_utf8(each.name)] = {each.iterations, totals_of(each)};
  return result;
}

}  // namespace whittle
