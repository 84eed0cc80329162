#include "project/gate/comparison.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/diff/per_iteration.h"
#include "analysis/rollup/cases.h"
#include "analysis/rollup/derived_events.h"
#include "base/error.h"
#include "project/store/compilation_changes.h"

namespace whittle {
namespace {

/// Whether a stored result of `side` names another compiler than a fresh result of `other`. The store's key covers the
/// usual compilers, but an upgrade of any other shows only in what it has built since.
bool predates_the_compiler(const std::vector<KeyedResult>& side, const std::vector<KeyedResult>& other) {
  for (size_t index = 0; index < side.size(); ++index) {
    if (side[index].is_fresh || !other[index].is_fresh) continue;
    if (compiler_changed(side[index].result.compilations, other[index].result.compilations)) return true;
  }
  return false;
}

Revision as_revision(const Subject& subject) {
  if (const auto* const revision = std::get_if<Revision>(&subject)) return *revision;
  return {.label = std::visit([](const auto& other) { return other.label; }, subject)};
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

void warn_of_lost_regions(const Profile& before, const Profile& after, std::vector<std::string>& warnings) {
  std::set<std::string_view> lost;
  for (const Region& region : before.regions) lost.insert(region.name);
  for (const Region& region : after.regions) lost.erase(region.name);
  for (const std::string_view name : lost) warnings.push_back(fmt::format("the region {} is no longer entered", name));
}

}  // namespace

void BenchmarkComparison::subtract(const Benchmark& benchmark, const std::optional<std::string>& event) {
  for (Profile* profile : {&old_profile, &new_profile}) add_derived_event(*profile, event.value_or(""));
  diff = diff_profiles(old_profile, new_profile, event);
  if (output_changed() && !benchmark.same_output) {
    warnings.emplace_back("the benchmark's output changed; a wrong answer is often cheaper, so check that it is right");
  }
  if (is_unsettled_by_threads(*this)) {
    warnings.emplace_back(R"(threads may have moved the count; put schedule = "turns" in place of )"
                          "hermetic = false, as --schedule turns does for a run");
  }
  if (!benchmark.has_cases) warn_of_lost_regions(old_profile, new_profile, warnings);
  warnings.insert(warnings.end(), diff.warnings.begin(), diff.warnings.end());
}

void BenchmarkComparison::narrow_to_case(const std::string& case_name) {
  for (Profile* profile : {&new_profile, &old_profile}) *profile = case_profile(*profile, case_name);
  even_out_iterations(old_profile, new_profile);
  diff = diff_profiles(old_profile, new_profile, diff.event);
}

void BenchmarkComparison::keep_only_changes() {
  old_profile = {};
  new_profile = {};
  for (ProfileDiff* each : {&diff, explanation ? &*explanation : nullptr}) {
    if (each == nullptr) continue;
    each->functions = std::vector(each->changed_functions().begin(), each->changed_functions().end());
    std::vector<FileChange> files;
    for (const FileChange& file : each->changed_files()) files.push_back({file.path, file.old_path, file.cost});
    each->files = std::move(files);
  }
}

void RevisionComparison::gather_warnings() {
  constexpr size_t most_named = 3;
  std::map<std::string_view, size_t> times;
  for (const BenchmarkComparison& benchmark : benchmarks) {
    for (const std::string& warning : benchmark.warnings) ++times[warning];
  }
  std::set<std::string_view> given;
  for (const BenchmarkComparison& benchmark : benchmarks) {
    for (const std::string& warning : benchmark.warnings) {
      if (times[warning] <= most_named) {
        warnings.push_back((benchmarks.size() > 1 ? benchmark.name + ": " : "") + warning);
      } else if (given.insert(warning).second) {
        warnings.push_back(fmt::format("{} and {} more: {}", benchmark.name, times[warning] - 1, warning));
      }
    }
  }
}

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

// A failure is always tried again here: the user is waiting for an answer, and may have mended the cause. The new side
// is measured first: it is the likelier to fail, and the user may go on editing it.
MeasuredSides::MeasuredSides(Contenders contenders) : contenders_(std::move(contenders)) {
  measure(new_side, Reuse::successes);
  results_[old_side] = results_[new_side];
  if (std::ranges::none_of(results_[new_side], &Result::ok, &KeyedResult::result)) return;
  measure(old_side, Reuse::successes);
  catch_up_with_compiler();
}

void MeasuredSides::measure(Side side, Reuse reuse) {
  results_[side] = contenders_[side].measurer->results(contenders_[side].subject, reuse);
}

void MeasuredSides::catch_up_with_compiler() {
  for (const Side side : both_sides) {
    if (predates_the_compiler(results_[side], results_[opposite(side)])) return measure(side, Reuse::none);
  }
}

void MeasuredSides::replace_old_measurer(Measurer& measurer) {
  contenders_[old_side].measurer = &measurer;
  measure(old_side, Reuse::successes);
  catch_up_with_compiler();
}

RevisionComparison MeasuredSides::frame() const {
  return {.before = as_revision(contenders_[old_side].subject),
          .after = as_revision(contenders_[new_side].subject),
          .warnings = contenders_[new_side].measurer->warnings()};
}

BenchmarkComparison MeasuredSides::compare(size_t index, const std::optional<std::string>& event) const {
  const Benchmark& benchmark = contenders_[new_side].measurer->config().benchmarks[index];
  BenchmarkComparison compared{
      .name = benchmark.name, .before = results_[old_side][index].result, .after = results_[new_side][index].result};
  for (const Side side : {new_side, old_side}) {
    const auto& [measurer, subject] = contenders_[side];
    KeyedResult measured = results_[side][index];
    std::optional<Profile> profile = measurer->profile(subject, benchmark, measured);
    (side == old_side ? compared.before : compared.after) = measured.result;
    if (!profile) {
      compared.failure = failure_at(as_revision(subject), measured.result, benchmark.name);
      compared.may_lack_a_file = measured.may_lack_a_file && std::holds_alternative<Revision>(subject);
      return compared;
    }
    (side == old_side ? compared.old_profile : compared.new_profile) = std::move(*profile);
  }
  compared.subtract(benchmark, event);
  return compared;
}

RevisionComparison compare_revisions(Measurer& measurer, const Revision& before, const Revision& after,
                                     const std::optional<std::string>& event) {
  const MeasuredSides sides({{{&measurer, before}, {&measurer, after}}});
  RevisionComparison comparison = sides.frame();
  for (size_t index = 0; index < measurer.config().benchmarks.size(); ++index) {
    comparison.benchmarks.push_back(sides.compare(index, event));
  }
  comparison.gather_warnings();
  return comparison;
}

}  // namespace whittle
