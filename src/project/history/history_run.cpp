#include "project/history/history_run.h"

#include <sched.h>

#include <algorithm>
#include <thread>

#include "analysis/rollup/derived_events.h"
#include "base/error.h"
#include "project/gate/explanation.h"
#include "project/history/steps.h"

namespace whittle {
namespace {

using ResultGrid = std::vector<std::vector<KeyedResult>>;  ///< By point, then by benchmark.

/// Hands out points oldest first, so that each work tree moves forward in small steps and builds little.
void measure_in_parallel(Measurer& measurer, const HistoryPlan& plan, const std::vector<size_t>& missing,
                         const HistoryOptions& options, ResultGrid& results) {
  const auto started = std::chrono::steady_clock::now();
  std::mutex mutex;
  size_t next = 0;
  HistoryProgress progress{.total = missing.size()};
  std::exception_ptr error;
  const auto report = [&] {
    if (options.on_progress) options.on_progress(progress);
  };
  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (next < missing.size() && !error) {
      const size_t point = missing[next++];
      lock.unlock();
      try {
        results[point] = measurer.results(plan.points[point].subject, options.reuse);
      } catch (...) {
        lock.lock();
        error = std::current_exception();
        return;
      }
      lock.lock();
      ++progress.done;
      progress.label = plan.points[point].point.label;
      progress.status = Status::ok;
      for (const KeyedResult& measured : results[point])
        progress.status = std::max(progress.status, measured.result.status);
      const auto each = (std::chrono::steady_clock::now() - started) / std::max(progress.done, options.jobs);
      progress.time_left = std::chrono::ceil<std::chrono::seconds>(each * (progress.total - progress.done));
      report();
    }
  };
  report();
  {
    std::vector<std::jthread> workers;
    while (workers.size() < std::min(options.jobs, missing.size())) workers.emplace_back(work);
  }
  if (error) std::rethrow_exception(error);
}

ResultGrid gather_results(Measurer& measurer, const HistoryPlan& plan, const HistoryOptions& options) {
  ResultGrid results(plan.points.size());
  std::vector<size_t> missing;
  for (size_t point = 0; point < plan.points.size(); ++point) {
    if (auto stored = measurer.stored_results(plan.points[point].subject, options.reuse)) {
      results[point] = std::move(*stored);
    } else {
      missing.push_back(point);
    }
  }
  if (!missing.empty()) measure_in_parallel(measurer, plan, missing, options, results);
  return results;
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

void give_lines_to_steps(const Measurer& measurer, const HistoryPlan& plan, std::span<const StoreKey> keys,
                         size_t most_steps, History& history) {
  constexpr size_t most_lines = 10;
  const size_t benchmark = history.benchmarks.size() - 1;
  for (Step* step : largest_steps(history.benchmarks.back(), most_steps)) {
    std::optional<Profile> before = measurer.store().profile(keys[step->from]);
    std::optional<Profile> after = measurer.store().profile(keys[step->to]);
    if (!before || !after) continue;
    for (Profile* profile : {&*before, &*after}) add_derived_event(*profile, history.event);
    ProfileDiff diff = diff_profiles(*before, *after, history.event);
    std::optional<ProfileDiff> explanation =
        explain_by_own_lines(measurer, benchmark, {plan.points[step->from].subject, *before},
                             {plan.points[step->to].subject, *after}, diff, history.warnings);
    step->lines = std::move(explanation ? explanation->lines : diff.lines);
    std::erase_if(step->lines, [](const LineChange& line) { return line.old_line == 0 && line.new_line == 0; });
    step->lines.resize(std::min(step->lines.size(), most_lines));
  }
}

}  // namespace

size_t default_jobs(const Config& config) {
  constexpr int most = 4;  // Each job builds in a tree of its own, most likely with `-j`.
  const auto has_hooks = [](const Benchmark& one) { return !one.prepare.empty() || !one.cleanup.empty(); };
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
  for (const Benchmark& configured : measurer.config().benchmarks) {
    const size_t index = history.benchmarks.size();
    BenchmarkHistory benchmark{.name = configured.name};
    std::vector<StoreKey> keys;
    for (size_t point = 0; point < plan.points.size(); ++point) {
      benchmark.points.push_back(plan.points[point].point);
      benchmark.points.back().result = std::move(results[point][index].result);
      keys.push_back(std::move(results[point][index].key));
    }
    choose_baseline(benchmark, baseline, history);
    benchmark.steps = find_steps(benchmark.points, options.event, options.min_step);
    explain_steps(benchmark, options.event, options.explained_steps,
                  [&](size_t point) { return measurer.store().function_costs(keys[point]); });
    history.benchmarks.push_back(std::move(benchmark));
    give_lines_to_steps(measurer, plan, keys, options.steps_with_lines, history);
  }
  return history;
}

}  // namespace whittle
