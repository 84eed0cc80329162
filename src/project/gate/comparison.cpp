#include "project/gate/comparison.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "project/store/compilation_changes.h"

namespace whittle {
namespace {

struct MeasuredSide {
  std::vector<Outcome> outcomes;
  std::vector<std::optional<Profile>> profiles;
};

/// A failure is always tried again here: the user is waiting for an answer, and may have mended the cause.
MeasuredSide measure_side(Measurer& measurer, const Revision& revision, Reuse reuse = Reuse::successes) {
  MeasuredSide side{measurer.outcomes(revision, reuse)};
  for (const Outcome& outcome : side.outcomes) {
    side.profiles.push_back(outcome.result.ok() ? measurer.store().profile(outcome.key) : std::nullopt);
    if (!outcome.result.ok() || side.profiles.back()) continue;
    if (reuse != Reuse::none) return measure_side(measurer, revision, Reuse::none);
    throw could_not_measure("a profile vanished from {}; run again", measurer.store().folder().string());
  }
  return side;
}

/// The conditions cover the usual compilers. An upgrade of any other shows only in what it has built since.
bool predates_the_compiler(const MeasuredSide& side, const MeasuredSide& other) {
  for (size_t index = 0; index < side.outcomes.size(); ++index) {
    const Outcome& stored = side.outcomes[index];
    const Outcome& fresh = other.outcomes[index];
    if (stored.is_fresh || !fresh.is_fresh) continue;
    for (const std::string& change : compilation_changes(stored.result.compilations, fresh.result.compilations)) {
      if (change.starts_with("compiler")) return true;
    }
  }
  return false;
}

std::string failure_at(const Revision& revision, const Result& result, const std::string& benchmark) {
  if (result.ok()) return {};
  if (result.status == Status::build_failed) return fmt::format("at {}, {}", revision.label, result.failure);
  return fmt::format("{}: at {}, {}", benchmark, revision.label, result.failure);
}

bool may_lack_a_file(const Result& failed) {
  if (failed.status == Status::run_failed) return failed.failure_headline().find("with status") != std::string::npos;
  const auto says = [&](const char* words) { return failed.failure.find(words) != std::string::npos; };
  return says("No such file") || says("No rule to make") || says("not found") || says("not exist");
}

void warn_about(const BenchmarkComparison& benchmark, const std::string& prefix, std::vector<std::string>& warnings) {
  if (benchmark.output_changed()) {
    warnings.push_back(prefix +
                       "the benchmark's output changed; a wrong answer is often cheaper, so check that it is right");
  }
  for (const Region& region : benchmark.old_profile.regions) {
    if (std::ranges::count(benchmark.new_profile.regions, region.name, &Region::name) != 0) continue;
    warnings.push_back(fmt::format("{}the region {} is no longer entered", prefix, region.name));
  }
  for (const std::string& warning : benchmark.diff.warnings) warnings.push_back(prefix + warning);
}

}  // namespace

std::optional<Change> BenchmarkComparison::size() const {
  if (!before.size || !after.size) return std::nullopt;
  return Change{loaded_bytes(*before.size), loaded_bytes(*after.size)};
}

std::string Comparison::failures() const {
  std::string text;
  std::string_view advice;
  std::set<std::string_view> seen;
  for (const BenchmarkComparison& benchmark : benchmarks) {
    if (benchmark.failure.empty() || !seen.insert(benchmark.failure).second) continue;
    text += (text.empty() ? "" : "\n") + benchmark.failure;
    if (!may_lack_a_file(benchmark.after.ok() ? benchmark.before : benchmark.after)) continue;
    advice = benchmark.after.ok()
                 ? "\nIf that revision lacks files that the benchmark needs, list them under `inputs` in whittle.toml."
                 : "\nRevisions are built without the files that git ignores; list any that are needed under "
                   "`inputs` in whittle.toml.";
  }
  return text.append(advice);
}

Comparison compare_revisions(Measurer& measurer, const Revision& before, const Revision& after,
                             const std::optional<std::string>& event) {
  // The new side first: it is the likelier to fail, and the user may go on editing it.
  MeasuredSide now = measure_side(measurer, after);
  const bool any_measured =
      std::ranges::any_of(now.outcomes, [](const Outcome& outcome) { return outcome.result.ok(); });
  MeasuredSide then = any_measured ? measure_side(measurer, before) : now;
  if (predates_the_compiler(then, now)) {
    then = measure_side(measurer, before, Reuse::none);
  } else if (predates_the_compiler(now, then)) {
    now = measure_side(measurer, after, Reuse::none);
  }

  Comparison comparison{.before = before, .after = after, .warnings = measurer.warnings()};
  const std::vector<Benchmark>& benchmarks = measurer.config().benchmarks;
  for (size_t index = 0; index < benchmarks.size(); ++index) {
    BenchmarkComparison& benchmark = comparison.benchmarks.emplace_back();
    benchmark.name = benchmarks[index].name;
    benchmark.before = then.outcomes[index].result;
    benchmark.after = now.outcomes[index].result;
    benchmark.failure = benchmark.after.ok() ? failure_at(before, benchmark.before, benchmark.name)
                                             : failure_at(after, benchmark.after, benchmark.name);
    if (!benchmark.failure.empty()) continue;
    benchmark.old_profile = std::move(*then.profiles[index]);
    benchmark.new_profile = std::move(*now.profiles[index]);
    benchmark.diff = diff_profiles(benchmark.old_profile, benchmark.new_profile, event);
    warn_about(benchmark, benchmarks.size() > 1 ? benchmark.name + ": " : "", comparison.warnings);
  }
  return comparison;
}

Revision named_revision(const Repository& repository, const std::string& name) {
  Revision revision = Revision::of_commit(repository.commit(name));
  if (!revision.commit.starts_with(name)) revision.label = fmt::format("{} ({})", name, revision.label);
  return revision;
}

}  // namespace whittle
