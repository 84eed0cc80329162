#include "measure/harnesses/harness_results.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/ending.h"
#include "base/error.h"
#include "engine/harnesses/harness.h"
#include "measure/harnesses/pytest_command.h"

namespace whittle {
namespace {

using harnesses::Description;

std::string why_nothing_ran(const Profile& profile, const RunOptions& options) {
  const std::string_view title = harnesses::description_of(options.settings.harness).title;
  if (!options.only_case.empty()) {
    return fmt::format("the suite has no benchmark {}; `whittle report --by case` lists a whole run's",
                       options.only_case);
  }
  if (profile.exit_status != 0) {
    return fmt::format(
        "the command ended with status {} before any benchmark was counted; check that it runs by itself",
        profile.exit_status);
  }
  return fmt::format("no benchmark of {} ran; check the command's filter, and that the program has its symbols", title);
}

/// The first few, since a suite may skip thousands for one cause.
void add_some(std::vector<std::string>& warnings, std::span<const std::string> more) {
  constexpr size_t most = 5;
  warnings.insert(warnings.end(), more.begin(), more.begin() + static_cast<ptrdiff_t>(std::min(more.size(), most)));
  if (more.size() > most) warnings.push_back(fmt::format("{} more benchmarks were not counted", more.size() - most));
}

}  // namespace

void check_benchmarks(EngineRun& run, const RunOptions& options) {
  std::vector<std::string> skipped;
  std::vector<std::string> lost;
  for (const auto& [name, benchmark] : run.benchmarks) {
    if (!benchmark.reason_to_skip.empty()) {
      skipped.push_back(fmt::format("the benchmark {} was not counted, because {}", name, benchmark.reason_to_skip));
    } else if (benchmark.times_counted < benchmark.times_begun) {
      lost.push_back(fmt::format(
          "the benchmark {} began, but did not finish a second pass after its warm-up; drop any option of the harness "
          "that makes it run only once, and build without -flto",
          name));
    }
  }
  std::vector<std::string> warnings;
  add_some(warnings, lost);
  add_some(warnings, skipped);

  Profile& profile = run.profile;
  const auto was_counted = [](const auto& named) { return named.second.has_case(); };
  if (std::ranges::none_of(run.benchmarks, was_counted)) {
    const bool was_stopped = Ending{profile.exit_status, profile.signal}.was_stopped_from_outside();
    if (warnings.empty() || profile.exit_status != 0)
      warnings.insert(warnings.begin(), why_nothing_ran(profile, options));
    throw Error(was_stopped ? ErrorKind::could_not_measure : ErrorKind::uncountable,
                fmt::format("{}", fmt::join(warnings, "\n")));
  }
  profile.warnings.insert(profile.warnings.begin(), warnings.begin(), warnings.end());
  if (lost.empty()) return;
  profile.complete = false;
  profile.mark_unrepeatable("it was not counted completely");
}

void warn_of_unfollowed_harness(Profile& profile, const RunOptions& options) {
  if (has_loaded_pytest_benchmark(profile, options.command)) {
    profile.warnings.emplace_back(
        "this total means nothing if a test uses pytest-benchmark, which fits its iterations to the clock; add "
        "--harness pytest, or harness = \"pytest\" in whittle.toml, or give pytest --benchmark-skip");
  }
  for (const Description* harness : harnesses::descriptions()) {
    const auto is_its_work = [&](const Function& function) {
      return function.name.starts_with(harness->runs_benchmark);
    };
    if (harness->runs_benchmark.empty() || std::ranges::none_of(profile.functions, is_its_work)) continue;
    profile.warnings.push_back(
        fmt::format("this total means nothing, because {0} fits its iterations to the clock; add --harness {1}, or "
                    "harness = \"{1}\" "
                    "in whittle.toml",
                    harness->title, protocol::harness_names.at(static_cast<size_t>(harness->harness))));
  }
}

}  // namespace whittle
