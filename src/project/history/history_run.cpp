#include "project/history/history_run.h"

#include <sched.h>

#include <algorithm>
#include <mutex>
#include <ranges>

#include "analysis/diff/per_iteration.h"
#include "analysis/rollup/cases.h"
#include "analysis/rollup/derived_events.h"
#include "base/error.h"
#include "base/parallel.h"
#include "project/gate/acceptance.h"
#include "project/gate/explanation.h"
#include "project/history/steps.h"
#include "project/run/shared_folder.h"

namespace whittle {
namespace {

using ResultGrid = std::vector<std::vector<KeyedResult>>;  ///< By point, then by benchmark.

/// Hands out points oldest first, so that each work tree moves forward in small steps and builds little.
void measure_in_parallel(Measurer& measurer, const HistoryPlan& plan, const std::vector<size_t>& missing,
                         const HistoryOptions& options, ResultGrid& results) {
  const auto started = std::chrono::steady_clock::now();
  std::mutex mutex;
  HistoryProgress progress{.total = missing.size()};
  const auto report = [&] {
    if (options.on_progress) options.on_progress(progress);
  };
  report();
  in_parallel(options.jobs, missing.size(), [&](size_t next) {
    const size_t point = missing[next];
    results[point] = measurer.results(plan.points[point].subject, options.reuse);
    const std::scoped_lock lock(mutex);
    ++progress.done;
    progress.label = plan.points[point].point.label;
    progress.status = Status::ok;
    for (const KeyedResult& measured : results[point])
      progress.status = std::max(progress.status, measured.result.status);
    const auto each = (std::chrono::steady_clock::now() - started) / std::max(progress.done, options.jobs);
    progress.time_left = std::chrono::ceil<std::chrono::seconds>(each * (progress.total - progress.done));
    report();
  });
}

/// A point that the store lacks has no results.
ResultGrid stored_grid(const Measurer& measurer, const HistoryPlan& plan, Reuse reuse, uint32_t rules) {
  ResultGrid results;
  for (const PlannedPoint& planned : plan.points) {
    results.push_back(measurer.stored_results(planned.subject, reuse, rules).value_or(std::vector<KeyedResult>()));
  }
  return results;
}

size_t points_in(const ResultGrid& results) {
  return results.size() - std::ranges::count_if(results, &std::vector<KeyedResult>::empty);
}

/// A history that is mostly stored under earlier rules is worth more than the step at which the rules change.
void take_from_earlier_rules(const Measurer& measurer, HistoryPlan& plan, Reuse reuse, ResultGrid& results) {
  for (uint32_t rules = protocol::counting_rules - 1; rules > 0; --rules) {
    ResultGrid earlier = stored_grid(measurer, plan, reuse, rules);
    if (2 * points_in(earlier) < plan.points.size()) continue;
    plan.warnings.push_back(
        fmt::format("{} of the {} points were measured by an earlier whittle, whose counts can differ from this one's; "
                    "--remeasure measures them again",
                    points_in(earlier), plan.points.size()));
    for (size_t point = 0; point < results.size(); ++point) {
      if (earlier[point].empty()) continue;
      results[point] = std::move(earlier[point]);
      plan.points[point].point.rules = rules;
    }
    return;
  }
}

ResultGrid gather_results(Measurer& measurer, HistoryPlan& plan, const HistoryOptions& options) {
  ResultGrid results = stored_grid(measurer, plan, options.reuse, protocol::counting_rules);
  if (points_in(results) < results.size() && options.reads_earlier_rules && !options.case_name) {
    take_from_earlier_rules(measurer, plan, options.reuse, results);
  }
  std::vector<size_t> missing;
  for (size_t point = 0; point < results.size(); ++point) {
    if (results[point].empty()) missing.push_back(point);
  }
  if (!missing.empty()) measure_in_parallel(measurer, plan, missing, options, results);
  return results;
}

/// The size, the compilers and the output stay those of the whole run.
Result result_for_case(Result whole, const std::string& name) {
  Result part = whole.of_case(name);
  if (!part.ok()) return part;
  whole.events = std::move(part.events);
  whole.totals = std::move(part.totals);
  whole.cases.clear();
  return whole;
}

size_t find_baseline(const Measurer& measurer, const HistoryPlan& plan, const std::string& name) {
  const auto commit = measurer.config().is_series() ? std::nullopt : measurer.repository().find_commit(name);
  const auto found = std::ranges::find_if(plan.points, [&](const PlannedPoint& planned) {
    return planned.point.label == name || planned.point.revision == commit;
  });
  if (found == plan.points.end()) throw bad_input("the baseline {} is not among the points; choose one of them", name);
  return found - plan.points.begin();
}

void choose_baseline(BenchmarkHistory& benchmark, std::optional<size_t> wanted, History& history) {
  const auto first =
      std::ranges::find_if(benchmark.points, [](const HistoryPoint& point) { return point.result.ok(); });
  if (first == benchmark.points.end()) {
    if (benchmark.points.empty()) return;
    history.warnings.push_back(fmt::format("{} could not be measured at any point; at the last, {}", benchmark.name,
                                           benchmark.points.back().result.failure_headline()));
    return;
  }
  if (!first->result.total(history.event)) {
    throw bad_input("the engine of {} does not count {}; choose another event", benchmark.name, history.event);
  }
  const bool usable = wanted && benchmark.points[*wanted].result.ok();
  benchmark.baseline = usable ? *wanted : first - benchmark.points.begin();
  if (wanted && !usable) {
    history.warnings.push_back(fmt::format("the baseline is a gap in {}, so {} is 100%", benchmark.name, first->label));
  }
}

void warn_if_suite_changes(const BenchmarkHistory& benchmark, History& history) {
  auto measured = benchmark.points | std::views::filter([](const HistoryPoint& point) { return point.result.ok(); });
  const auto change = std::ranges::adjacent_find(measured, [](const HistoryPoint& one, const HistoryPoint& next) {
    return !std::ranges::equal(one.result.cases | std::views::keys, next.result.cases | std::views::keys);
  });
  if (change == measured.end()) return;
  history.warnings.push_back(
      fmt::format("the benchmarks of {} change at {}, and its total with them; follow one with --case", benchmark.name,
                  std::next(change)->label));
}

/// Finds the functions and lines of one benchmark's steps.
class StepTracer {
 public:
  StepTracer(Measurer& measurer, const Benchmark& benchmark, const HistoryPlan& plan, std::vector<StoreKey> keys,
             const HistoryOptions& options)
      : measurer_(measurer), benchmark_(benchmark), plan_(plan), keys_(std::move(keys)), options_(options) {}

  void give_functions(BenchmarkHistory& history) {
    const auto functions_at = [&](size_t point) {
      return options_.case_name ? std::nullopt : measurer_.store().function_costs(keys_[point]);
    };
    explain_steps(history, options_.event, options_.explained_steps, functions_at,
                  [&](const Step& step) -> std::optional<ProfileDiff> {
                    mend(step.from);
                    mend(step.to);
                    std::optional<Sides<Profile>> both = profiles_of(step);
                    if (!both) return std::nullopt;
                    const Count iterations = options_.case_name ? even_out_iterations(both->front(), both->back()) : 1;
                    return per_iteration(diff_profiles(both->front(), both->back(), options_.event), iterations);
                  });
  }

  void give_lines(BenchmarkHistory& history, std::vector<std::string>& warnings) const {
    constexpr size_t most_lines = 10;
    for (Step* step : largest_steps(history, options_.steps_with_lines)) {
      std::optional<Sides<Profile>> both = profiles_of(*step);
      if (!both) continue;
      const Count iterations = options_.case_name ? even_out_iterations(both->front(), both->back()) : 1;
      ProfileDiff diff = diff_profiles(both->front(), both->back(), options_.event);
      const Reruns reruns(
          {{{&measurer_, plan_.points[step->from].subject}, {&measurer_, plan_.points[step->to].subject}}});
      const bool may_rerun = is_current(step->from) && is_current(step->to);
      Explainer explainer(may_rerun ? &reruns : nullptr, benchmark_, {&both->front(), &both->back()}, warnings,
                          options_.case_name.value_or(""));
      step->lines = per_iteration(explainer.by_own_lines(diff).value_or(diff), iterations).lines;
      std::erase_if(step->lines, [](const LineChange& line) { return line.old_line == 0 && line.new_line == 0; });
      step->lines.resize(std::min(step->lines.size(), most_lines));
    }
  }

 private:
  [[nodiscard]] bool is_current(size_t point) const {
    return plan_.points[point].point.rules == protocol::counting_rules;
  }

  /// Measures a point again if one of its files is damaged.
  void mend(size_t point) {
    const StoreKey& key = keys_[point];
    if (!is_current(point) || (measurer_.store().function_costs(key) && measurer_.store().profile(key))) return;
    measurer_.results(plan_.points[point].subject, Reuse::none, {&benchmark_, 1});
  }

  [[nodiscard]] std::optional<Sides<Profile>> profiles_of(const Step& step) const {
    Sides<Profile> both;
    for (const Side side : both_sides) {
      std::optional<Profile> profile = measurer_.store().profile(keys_[side == old_side ? step.from : step.to]);
      if (!profile) return std::nullopt;
      both[side] = options_.case_name ? case_profile(*profile, *options_.case_name) : std::move(*profile);
      add_derived_event(both[side], options_.event);
    }
    return both;
  }

  Measurer& measurer_;
  const Benchmark& benchmark_;
  const HistoryPlan& plan_;
  std::vector<StoreKey> keys_;
  const HistoryOptions& options_;
};

}  // namespace

size_t default_jobs(const Config& config) {
  constexpr int most = 4;  // Each job builds in a tree of its own, most likely with `-j`.
  // The points of a series share a folder, and a benchmark with `prepare` or `cleanup` may use a port or a fixed path.
  cpu_set_t cpus;
  if (config.is_series() || std::ranges::any_of(config.benchmarks, has_hooks) ||
      sched_getaffinity(0, sizeof cpus, &cpus) != 0) {
    return 1;
  }
  return std::min(CPU_COUNT(&cpus), most);
}

History run_history(Measurer& measurer, HistoryPlan plan, const HistoryOptions& options) {
  std::optional<size_t> baseline;
  if (options.baseline) baseline = find_baseline(measurer, plan, *options.baseline);
  ResultGrid results = gather_results(measurer, plan, options);

  History history{.title = std::move(plan.title), .event = options.event, .warnings = std::move(plan.warnings)};
  for (std::string& warning : measurer.warnings()) history.warnings.push_back(std::move(warning));
  const std::vector<Benchmark>& benchmarks = measurer.config().benchmarks;
  for (size_t index = 0; index < benchmarks.size(); ++index) {
    const std::optional<std::string>& case_name = options.case_name;
    BenchmarkHistory benchmark{case_name ? full_case_name(benchmarks[index].name, *case_name) : benchmarks[index].name};
    std::vector<StoreKey> keys;
    for (size_t point = 0; point < plan.points.size(); ++point) {
      Result& result = results[point][index].result;
      benchmark.points.push_back(plan.points[point].point);
      benchmark.points.back().result = case_name ? result_for_case(std::move(result), *case_name) : std::move(result);
      keys.push_back(std::move(results[point][index].key));
    }
    const bool never_had_case =
        case_name && !plan.points.empty() && std::ranges::none_of(benchmark.points, &Result::ok, &HistoryPoint::result);
    if (never_had_case) continue;
    if (benchmarks[index].run.settings.harness != protocol::Harness::none) warn_if_suite_changes(benchmark, history);
    choose_baseline(benchmark, baseline, history);
    benchmark.steps = find_steps(benchmark.points, options.event, options.min_step);
    StepTracer tracer(measurer, benchmarks[index], plan, std::move(keys), options);
    tracer.give_functions(benchmark);
    tracer.give_lines(benchmark, history.warnings);
    history.benchmarks.push_back(std::move(benchmark));
  }
  if (history.benchmarks.empty()) {
    throw bad_input("no point has a case called {}; `whittle report --by case` lists those of a run",
                    *options.case_name);
  }
  return history;
}

}  // namespace whittle
