#include "project/gate/comparison.h"

#include <algorithm>
#include <set>

#include "analysis/rollup/derived_events.h"
#include "base/error.h"
#include "project/gate/explanation.h"
#include "project/store/compilation_changes.h"

namespace whittle {
namespace {

struct MeasuredSide {
  std::vector<KeyedResult> results;
  std::vector<std::optional<Profile>> profiles;
};

/// A failure is always tried again here: the user is waiting for an answer, and may have mended the cause.
MeasuredSide measure_side(Measurer& measurer, const Revision& revision, Reuse reuse = Reuse::successes) {
  MeasuredSide side{measurer.results(revision, reuse)};
  for (const KeyedResult& measured : side.results) {
    side.profiles.push_back(measured.result.ok() ? measurer.store().profile(measured.key) : std::nullopt);
    if (!measured.result.ok() || side.profiles.back()) continue;
    // The result is there, but its profile is missing or damaged.
    if (reuse != Reuse::none) return measure_side(measurer, revision, Reuse::none);
    throw could_not_measure("a profile vanished from {}; run again", measurer.store().folder().string());
  }
  return side;
}

/// Whether a stored result of `side` names another compiler than a fresh result of `other`. The store's key covers the
/// usual compilers, but an upgrade of any other shows only in what it has built since.
bool predates_the_compiler(const MeasuredSide& side, const MeasuredSide& other) {
  for (size_t index = 0; index < side.results.size(); ++index) {
    const KeyedResult& stored = side.results[index];
    const KeyedResult& fresh = other.results[index];
    if (stored.is_fresh || !fresh.is_fresh) continue;
    if (compiler_changed(stored.result.compilations, fresh.result.compilations)) return true;
  }
  return false;
}

std::string failure_at(const Revision& revision, const Result& result, const std::string& benchmark) {
  if (result.ok()) return {};
  if (result.status == Status::build_failed) return fmt::format("at {}, {}", revision.label, result.failure);
  return fmt::format("{}: at {}, {}", benchmark, revision.label, result.failure);
}

/// A hermetic run says so in a warning of its own.
bool is_unsettled_by_threads(const BenchmarkComparison& benchmark) {
  const Profile& profile = benchmark.new_profile;
  return benchmark.diff.total.delta() != 0 && std::ranges::count(profile.conditions.options, "--hermetic") == 0 &&
         std::ranges::count(profile.varying_inputs, InputKind::threads, &VaryingInput::kind) != 0;
}

void warn_about(const BenchmarkComparison& benchmark, const std::string& prefix, std::vector<std::string>& warnings) {
  if (benchmark.output_changed()) {
    warnings.push_back(prefix +
                       "the benchmark's output changed; a wrong answer is often cheaper, so check that it is right");
  }
  if (is_unsettled_by_threads(benchmark)) {
    warnings.push_back(prefix + R"(threads may have moved the count; put schedule = "turns" in place of )"
                                "hermetic = false, as --schedule turns does for a run");
  }
  for (const Region& region : benchmark.old_profile.regions) {
    if (std::ranges::count(benchmark.new_profile.regions, region.name, &Region::name) != 0) continue;
    warnings.push_back(fmt::format("{}the region {} is no longer entered", prefix, region.name));
  }
  for (const std::string& warning : benchmark.diff.warnings) warnings.push_back(prefix + warning);
}

}  // namespace

std::string RevisionComparison::failures() const {
  std::string text;
  std::string_view advice;
  std::set<std::string_view> seen;
  for (const BenchmarkComparison& benchmark : benchmarks) {
    if (benchmark.failure.empty() || !seen.insert(benchmark.failure).second) continue;
    text += (text.empty() ? "" : "\n") + benchmark.failure;
    if (!benchmark.may_lack_a_file) continue;
    advice = benchmark.after.ok()
                 ? "\nIf that revision lacks files that the benchmark needs, list them under `inputs` in whittle.toml."
                 : "\nRevisions are built without the files that git ignores; list any that are needed under "
                   "`inputs` in whittle.toml.";
  }
  return text.append(advice);
}

void explain(RevisionComparison& comparison, const Measurer& measurer, size_t benchmark, const ProfileDiff& diff) {
  BenchmarkComparison& compared = comparison.benchmarks[benchmark];
  if (!compared.failure.empty() || diff.total.delta() == 0) return;
  compared.explanation = explain_by_own_lines(measurer, benchmark, {comparison.before, compared.old_profile},
                                              {comparison.after, compared.new_profile}, diff, comparison.warnings);
}

RevisionComparison compare_revisions(Measurer& measurer, const Revision& before, const Revision& after,
                                     const std::optional<std::string>& event) {
  // The new side is measured first: it is the likelier to fail, and the user may go on editing it.
  MeasuredSide now = measure_side(measurer, after);
  const bool any_measured =
      std::ranges::any_of(now.results, [](const KeyedResult& measured) { return measured.result.ok(); });
  MeasuredSide then = any_measured ? measure_side(measurer, before) : now;
  if (predates_the_compiler(then, now)) {
    then = measure_side(measurer, before, Reuse::none);
  } else if (predates_the_compiler(now, then)) {
    now = measure_side(measurer, after, Reuse::none);
  }

  RevisionComparison comparison{.before = before, .after = after, .warnings = measurer.warnings()};
  const std::vector<Benchmark>& benchmarks = measurer.config().benchmarks;
  for (size_t index = 0; index < benchmarks.size(); ++index) {
    BenchmarkComparison& benchmark = comparison.benchmarks.emplace_back();
    benchmark.name = benchmarks[index].name;
    benchmark.before = then.results[index].result;
    benchmark.after = now.results[index].result;
    benchmark.failure = benchmark.after.ok() ? failure_at(before, benchmark.before, benchmark.name)
                                             : failure_at(after, benchmark.after, benchmark.name);
    benchmark.may_lack_a_file = (benchmark.after.ok() ? then : now).results[index].may_lack_a_file;
    if (!benchmark.failure.empty()) continue;
    benchmark.old_profile = std::move(*then.profiles[index]);
    benchmark.new_profile = std::move(*now.profiles[index]);
    for (Profile* profile : {&benchmark.old_profile, &benchmark.new_profile})
      add_derived_event(*profile, event.value_or(""));
    benchmark.diff = diff_profiles(benchmark.old_profile, benchmark.new_profile, event);
    warn_about(benchmark, benchmarks.size() > 1 ? benchmark.name + ": " : "", comparison.warnings);
  }
  return comparison;
}

}  // namespace whittle
