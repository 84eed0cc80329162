#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "project/config/config.h"
#include "project/run/benchmark_run.h"
#include "project/store/store.h"
#include "workspace/revision.h"

namespace whittle {

/// What a benchmark is measured on: a revision, which has to be built, or a point of a series, which is built already.
using Subject = std::variant<Revision, SeriesPoint>;

/// Is called with each step, such as "building 1a2b3c". An empty function is allowed.
using ActivityObserver = std::function<void(const std::string& activity)>;

/// The machine, as `Measurer` sees it. A benchmark is given by its position in the config. Several threads may use one
/// runner at once.
class Runner {
 public:
  using Recorder = std::function<void(size_t benchmark, BenchmarkRun run)>;

  virtual ~Runner() = default;

  [[nodiscard]] virtual StoreKey key_of(const Subject& subject, size_t benchmark) const = 0;
  /// The hash that one of a result's `outside_files` has now.
  [[nodiscard]] virtual std::string hash_of_outside_file(const std::string& name) const = 0;
  /// Builds `subject` and runs these benchmarks on it. Each run goes to `record` as soon as it ends, so that a kill
  /// loses no other. Returns warnings about the checkout.
  virtual std::vector<std::string> run(const Subject& subject, const std::vector<size_t>& benchmarks,
                                       const Recorder& record) = 0;
};

// `config` and `repository` must outlive the runner.

/// Builds revisions in work trees.
std::unique_ptr<Runner> make_revision_runner(const Config& config, const Repository& repository,
                                             ActivityObserver observer);

/// Measures the points of a series in the folder of its file. The series' build command runs first, once.
std::unique_ptr<Runner> make_series_runner(const Config& config, ActivityObserver observer);

}  // namespace whittle
