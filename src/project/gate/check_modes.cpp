#include "project/gate/check_modes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "analysis/rollup/derived_events.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "project/config/project_folder.h"
#include "project/gate/base_project.h"
#include "project/gate/causes.h"
#include "project/gate/judging.h"

namespace whittle {
namespace {

bool is_partial(const Config& config) { return config.benchmarks.size() != config.benchmark_names.size(); }

/// A trailer for a case of a benchmark that is not being checked cannot be read, and does not matter.
std::vector<Acceptance> acceptances_for(const Config& config, const MeasuredSides& sides, std::vector<Trailer> trailers,
                                        std::vector<std::string>& warnings) {
  std::vector<std::string> names = config.benchmark_names;
  std::set<std::string> others(names.begin(), names.end());
  for (size_t index = 0; index < config.benchmarks.size(); ++index) {
    const Benchmark& benchmark = config.benchmarks[index];
    others.erase(benchmark.name);
    if (!benchmark.has_cases) continue;
    for (const std::string& name : sides.results(new_side)[index].result.cases | std::views::keys) {
      names.push_back(printable(full_case_name(benchmark.name, name)));
    }
  }
  std::erase_if(trailers, [&](const Trailer& trailer) {
    const auto starts = [&](const std::string& name) { return trailer.value.starts_with(name); };
    return std::ranges::any_of(others, [&](const std::string& name) { return starts(full_case_name(name, "")); }) &&
           std::ranges::none_of(names, [&](const std::string& name) { return !others.contains(name) && starts(name); });
  });
  return parse_acceptances(trailers, names, warnings);
}

/// A key in `[defaults]` may be meant for only some benchmarks, so it is idle only if it is so in all.
void warn_of_idle_keys(const Config& config, const std::vector<KeyedResult>& results,
                       std::vector<std::string>& warnings) {
  std::map<std::string, bool> is_used;
  for (size_t index = 0; index < results.size(); ++index) {
    if (!config.benchmarks[index].has_cases) continue;
    const auto names = results[index].result.cases | std::views::keys;
    is_used["`cases = true` does nothing, as no benchmark has a named region or dump"] |= !names.empty();
    for (const std::string& pattern : config.benchmarks[index].case_budgets | std::views::keys) {
      is_used[fmt::format("`{}` in `case_budgets` fits no case", pattern)] |=
          std::ranges::any_of(names, [&](const std::string& name) { return fits_pattern(name, pattern); });
    }
  }
  for (const auto& [warning, used] : is_used) {
    if (!used) warnings.push_back(warning);
  }
}

void conclude(Check& check, size_t index, const Benchmark& benchmark, Doubts& doubts, const Reruns* reruns) {
  BenchmarkComparison& compared = check.comparison.benchmarks[index];
  doubts.resolve(reruns);
  find_causes(check, index, benchmark, reruns);
  compared.keep_only_changes();
}

/// From both sides' results to a whole check.
class Gate {
 public:
  Gate(const Config& config, const MeasuredSides& sides, const BaseProject& base, ChangedLines changed_lines)
      : config_(config), sides_(sides), base_(base), changed_lines_(std::move(changed_lines)) {}

  Check run(const std::optional<std::vector<Trailer>>& trailers, const std::optional<std::string>& event,
            std::vector<std::string> warnings) && {
    std::ranges::move(warnings, std::back_inserter(check_.comparison.warnings));
    const size_t count = config_.benchmarks.size();
    check_.reads_trailers = trailers.has_value();
    check_.comparison.benchmarks.resize(count);
    check_.verdicts.resize(count);
    doubts_.resize(count);
    const std::vector<Acceptance> acceptances =
        acceptances_for(config_, sides_, trailers.value_or(std::vector<Trailer>()), check_.comparison.warnings);

    // Those that need another look keep their profiles until it, so only so many are judged at a time.
    constexpr size_t at_a_time = 256;
    for (size_t first = 0; first < count; first += at_a_time) {
      in_parallel(config_.jobs, std::min(at_a_time, count - first),
                  [&](size_t each) { judge(first + each, acceptances, event); });
      look_again();
    }
    sort_causes(check_.causes);
    check_.comparison.gather_warnings();
    list_removed();
    if (!is_partial(config_) && check_.verdict() != Verdict::could_not_measure) {
      warn_of_idle_keys(config_, sides_.results(new_side), check_.comparison.warnings);
      const auto& [measurer, subject] = sides_.contenders()[new_side];
      if (changed_lines_.needs_build()) {
        measurer->runner().visit_build(subject, [&](const Path& top) { changed_lines_.note_build(top); });
      }
      check_.not_run = changed_lines_.not_run();
    }
    return std::move(check_);
  }

 private:
  void judge(size_t index, const std::vector<Acceptance>& acceptances, const std::optional<std::string>& event) {
    const Benchmark& benchmark = config_.benchmarks[index];
    BenchmarkComparison& compared = check_.comparison.benchmarks[index] = sides_.compare(index, event);
    BenchmarkVerdict& verdict = check_.verdicts[index];
    if (compared.after.ok()) {
      const std::scoped_lock lock(mutex_);
      changed_lines_.note_run(compared.new_profile);
    }
    if (base_.is_new(compared)) {
      compared.warnings.push_back(fmt::format("the benchmark is new, so it was not compared; on the old side, {}",
                                              compared.before.failure_headline()));
      compared.failure.clear();
      const std::string counted = event.value_or(compared.after.events.front());
      verdict.parts = {{.verdict = Verdict::added, .lone_count = compared.after.total(counted)}};
    } else {
      verdict = judge_counts(benchmark, compared, acceptances);
      auto doubts = std::make_unique<Doubts>(benchmark, compared, verdict);
      const bool has_risen = verdict.verdict() > Verdict::pass && compared.failure.empty();
      if (has_risen || !doubts->empty()) doubts_[index] = std::move(doubts);
    }
    if (!doubts_[index]) compared.keep_only_changes();
  }

  void look_again() {
    const Reruns reruns(sides_.contenders());
    std::vector<Benchmark> likely;
    for (const std::unique_ptr<Doubts>& doubts : doubts_) {
      if (doubts) std::ranges::move(doubts->likely_reruns(), std::back_inserter(likely));
    }
    if (likely.size() > least_worth_a_batch) reruns.measure_ahead(likely);
    for (size_t index = 0; index < doubts_.size(); ++index) {
      if (doubts_[index])
        conclude(check_, index, config_.benchmarks[index], *std::exchange(doubts_[index], nullptr), &reruns);
    }
  }

  /// Of several shards, the one with the first benchmark tells of them.
  void list_removed() {
    if (config_.benchmarks.empty() || config_.benchmarks.front().name != config_.benchmark_names.front()) return;
    for (std::string& name : base_.removed_from(config_)) {
      check_.comparison.benchmarks.push_back({.name = std::move(name)});
      check_.verdicts.push_back({{{.verdict = Verdict::removed}}});
    }
  }

  /// Runs that are made ahead go faster, but some prove needless, as when the layout explains a rise.
  static constexpr size_t least_worth_a_batch = 4;

  const Config& config_;
  const MeasuredSides& sides_;
  const BaseProject& base_;
  std::mutex mutex_;  ///< Guards `changed_lines_`.
  ChangedLines changed_lines_;
  Check check_{sides_.frame()};
  std::vector<std::unique_ptr<Doubts>> doubts_;
};

/// Why two profiles cannot be held against each other; empty where they can.
std::string reason_to_refuse(const BenchmarkComparison& compared) {
  const Profile& before = compared.old_profile;
  const Profile& after = compared.new_profile;
  if (!before.complete || !after.complete) return "a profile is incomplete, so its counts are too low; run it again";
  if (before.signal != 0 || before.exit_status != after.exit_status) {
    return fmt::format("the runs ended with status {} and {}; make both run to their end", before.exit_status,
                       after.exit_status);
  }
  const auto scope_of = [](std::vector<std::string> options) {
    std::erase_if(options, [](const std::string& option) {
      return !option.starts_with("--region") && !option.starts_with("--process") && option != "--wait-for-start" &&
             option != "--hermetic" && !option.starts_with("--only-case") && !option.starts_with("--iterations");
    });
    return options;
  };
  for (const Mismatch& mismatch : compared.diff.mismatches) {
    const bool counts_other_things = mismatch.aspect == "options"
                                         ? scope_of(before.conditions.options) != scope_of(after.conditions.options) ||
                                               is_of_harness(before) != is_of_harness(after)
                                         : mismatch.aspect == "engine" || mismatch.aspect == "architecture";
    if (counts_other_things) {
      return fmt::format("the runs differ in {}: {}; measure both in the same way", mismatch.aspect, mismatch.detail);
    }
  }
  return "";
}

Result result_with_size(Profile& profile, const std::optional<std::string>& event) {
  add_derived_event(profile, event.value_or(""));
  Result result = result_of(profile);
  if (!profile.objects.empty()) result.size = profile.objects.front().sizes;
  return result;
}

}  // namespace

Check check_working_tree(const Config& config, const std::string& against, const CheckOptions& options) {
  Measurer measurer(config, options.observer);
  const Repository& repository = measurer.repository();
  Revision base = Revision::of_commit(repository.merge_base(against, "HEAD"));
  if (!base.commit.starts_with(against)) base.label = fmt::format("the merge base with {} ({})", against, base.label);
  const Revision edited = working_tree(repository);
  const Path file = (config.root() / config_file_name).lexically_relative(repository.top()).lexically_normal();
  const BaseProject project(git_answer(repository.top(), {"cat-file", "blob", base.commit + ':' + file.string()}));
  ChangedLines changed_lines(repository, base, edited);

  MeasuredSides sides({{{&measurer, base}, {&measurer, edited}}});
  // The new build command may name a target that the base does not have yet.
  const auto was_not_built = [](const KeyedResult& each) { return each.result.status == Status::build_failed; };
  std::optional<Measurer> as_it_was_built;
  std::vector<std::string> warnings;
  if (const auto build = project.other_build(config); build && !config.benchmarks.empty() &&
                                                      std::ranges::all_of(sides.results(old_side), was_not_built) &&
                                                      !std::ranges::all_of(sides.results(new_side), was_not_built)) {
    Config with_old_build = config;
    with_old_build.recipe.build = *build;
    sides.replace_old_measurer(as_it_was_built.emplace(std::move(with_old_build), options.observer));
    warnings.push_back(
        fmt::format("the base does not build with the new command, so it was built with its own: {}", *build));
  }
  const std::vector<Trailer> trailers = accepting_trailers_since(repository, base.commit, warnings);
  return Gate(config, sides, project, std::move(changed_lines)).run(trailers, options.event, std::move(warnings));
}

Check check_folders(const Config& config, const Path& base, const std::optional<std::string>& against,
                    const CheckOptions& options) {
  std::error_code error;
  const Path root = std::filesystem::canonical(base, error);
  if (error || !std::filesystem::is_directory(root)) {
    throw bad_input("--base-dir names {}, which is no folder; name the one in which the base is built", base.string());
  }
  if (root == config.root()) throw bad_input("--base-dir names the project's own folder; name the base's");
  std::optional<std::vector<Trailer>> trailers;
  std::vector<std::string> warnings;
  if (against) {
    const Repository repository(config.root());
    trailers = accepting_trailers_since(repository, repository.merge_base(*against, "HEAD"), warnings);
  }
  const TemporaryFolder store;
  Measurer measurer(config, Store(real_disk(), store.path()),
                    [&](const Config& own) { return make_folder_runner(own, options.observer); });
  const MeasuredSides sides({{{&measurer, BuiltFolder{root, base, config.root()}},
                              {&measurer, BuiltFolder{config.root(), "this folder", root}}}});
  const BaseProject project(try_read_file(root / config_file_name));
  return Gate(config, sides, project, ChangedLines(root, config.root()))
      .run(trailers, options.event, std::move(warnings));
}

Check check_profiles(Benchmark benchmark, Sides<NamedProfile> profiles, const CheckOptions& options) {
  auto& [before, after] = profiles;
  benchmark.has_cases |= is_of_harness(after.profile);
  Check check{{.before = {.label = before.name}, .after = {.label = after.name}}};
  check.not_run = ChangedLines(before.profile, after.profile).not_run();

  BenchmarkComparison& compared = check.comparison.benchmarks.emplace_back(benchmark.name);
  compared.before = result_with_size(before.profile, options.event);
  compared.after = result_with_size(after.profile, options.event);
  compared.old_profile = std::move(before.profile);
  compared.new_profile = std::move(after.profile);
  compared.subtract(benchmark, options.event);
  compared.failure = reason_to_refuse(compared);
  const auto predates_cases = [](const Profile& profile) { return profile.cases.empty() && !profile.regions.empty(); };
  if (benchmark.has_cases && (predates_cases(compared.old_profile) || predates_cases(compared.new_profile))) {
    compared.failure = "a profile has regions but no cases; run it again with this version of whittle";
  }
  check.verdicts.push_back(judge_counts(benchmark, compared, {}));
  Doubts doubts(benchmark, compared, check.verdicts.front());
  conclude(check, 0, benchmark, doubts, nullptr);
  sort_causes(check.causes);
  check.comparison.gather_warnings();
  return check;
}

}  // namespace whittle
