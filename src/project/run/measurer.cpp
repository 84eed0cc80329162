#include "project/run/measurer.h"

#include <algorithm>

#include "measure/measure.h"

namespace whittle {

Measurer::Measurer(Config config, ActivityObserver observer)
    : config_(std::move(config)), observer_(observer), store_(Store::of_project(config_.root())) {
  if (config_.is_series()) {
    runner_ = make_series_runner(config_, std::move(observer));
  } else {
    repository_.emplace(config_.root());
    runner_ = make_revision_runner(config_, *repository_, std::move(observer));
  }
}

Measurer::Measurer(Config config, Store store, std::unique_ptr<Runner> runner)
    : config_(std::move(config)), store_(std::move(store)), runner_(std::move(runner)) {}

/// Timeouts and outside libraries are not in a result's key, so a change of either has to be found here.
bool Measurer::still_holds(const Result& result, const Benchmark& benchmark) const {
  if (result.status == Status::timeout) {
    const std::chrono::milliseconds reached(result.timeout_ms);
    return reached == benchmark.run.timeout || reached == config_.recipe.build_timeout;
  }
  return std::ranges::all_of(result.outside_files, [&](const auto& file) {
    const auto& [name, hash] = file;
    return runner_->hash_of_outside_file(name) == hash;
  });
}

Measurer::Lookup Measurer::look_up(const Subject& subject, Reuse reuse) const {
  Lookup lookup;
  for (size_t index = 0; index < config_.benchmarks.size(); ++index) {
    KeyedResult& found = lookup.results.emplace_back(KeyedResult{.key = runner_->key_of(subject, index)});
    std::optional<Result> stored = reuse == Reuse::none ? std::nullopt : store_.result(found.key);
    const bool is_wanted = stored && (stored->ok() || reuse == Reuse::all);
    if (is_wanted && still_holds(*stored, config_.benchmarks[index])) {
      found.result = std::move(*stored);
    } else {
      lookup.missing.push_back(index);
    }
  }
  return lookup;
}

std::optional<std::vector<KeyedResult>> Measurer::stored_results(const Subject& subject, Reuse reuse) const {
  Lookup lookup = look_up(subject, reuse);
  return lookup.missing.empty() ? std::optional(std::move(lookup.results)) : std::nullopt;
}

std::vector<KeyedResult> Measurer::results(const Subject& subject, Reuse reuse) {
  Lookup lookup = look_up(subject, reuse);
  if (lookup.missing.empty()) return std::move(lookup.results);
  store_.prepare();
  const Descriptor claim = store_.claim(lookup.results.front().key.revision);
  lookup = look_up(subject, reuse);  // Whoever held the claim may have done the work.
  if (!lookup.missing.empty()) measure_missing(subject, lookup);
  return std::move(lookup.results);
}

void Measurer::measure_missing(const Subject& subject, Lookup& lookup) {
  const auto record = [&](size_t benchmark, BenchmarkRun run) {
    KeyedResult& measured = lookup.results[benchmark];
    if (run.worth_keeping) store_.put(measured.key, run.result, run.profile);
    measured.result = std::move(run.result);
    measured.is_fresh = true;
    measured.may_lack_a_file = run.may_lack_a_file;
  };
  const std::vector<std::string> warnings = runner_->run(subject, lookup.missing, record);
  const std::scoped_lock lock(mutex_);
  warnings_.insert(warnings.begin(), warnings.end());
}

std::unique_ptr<Measurer> Measurer::with_call_graph(size_t benchmark) const {
  if (resolve_engine(config_.benchmarks[benchmark].run.engine) != Engine::native) return nullptr;
  Config config = config_;
  config.benchmarks = {config_.benchmarks[benchmark]};
  config.benchmarks.front().run.settings.calls = true;
  config.benchmarks.front().run.repeat = RunOptions().repeat;
  return std::make_unique<Measurer>(std::move(config), observer_);
}

std::vector<std::string> Measurer::warnings() const {
  const std::scoped_lock lock(mutex_);
  return {warnings_.begin(), warnings_.end()};
}

}  // namespace whittle
