#pragma once

// The one way to a benchmark's result on a revision or a series point: from the store, or else by building and running.

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "project/config/config.h"
#include "project/gate/benchmark.h"
#include "project/store/store.h"
#include "workspace/revision.h"

namespace whittle {

using Subject = std::variant<Revision, SeriesPoint>;

const std::string& label_of(const Subject& subject);

/// Which stored results to take rather than measure again.
enum class Reuse : uint8_t { all, successes, none };

struct Outcome {
  StoreKey key;
  Result result;
  bool is_fresh = false;  ///< Measured just now.
};

/// May be used from several threads at once.
class Measurer {
 public:
  /// Hears "building 1a2b3c" and "measuring parse at 1a2b3c".
  using Observer = std::function<void(const std::string& activity)>;

  /// A config with points is a series; any other must be in a git repository.
  explicit Measurer(Config config, Observer observer = {});

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Repository& repository() const { return repository_.value(); }
  [[nodiscard]] const Store& store() const { return store_; }

  /// One for each benchmark, if the store has them all.
  [[nodiscard]] std::optional<std::vector<Outcome>> stored(const Subject& subject, Reuse reuse) const;
  /// One for each benchmark, measuring those that the store lacks.
  std::vector<Outcome> outcomes(const Subject& subject, Reuse reuse);

  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  /// Every outcome has its key; all but the `missing` have their result.
  struct Lookup {
    std::vector<Outcome> outcomes;
    std::vector<size_t> missing;
  };

  [[nodiscard]] Lookup look_up(const Subject& subject, Reuse reuse) const;
  [[nodiscard]] bool still_holds(const Result& result, const Benchmark& benchmark) const;
  void measure_missing(const Revision& revision, Lookup& lookup);
  void measure_missing(const SeriesPoint& point, Lookup& lookup);
  void record(BenchmarkRun run, Outcome& outcome) const;
  void tell(const std::string& activity) const;

  Config config_;
  Observer observer_;
  Store store_;
  std::optional<Repository> repository_;
  std::vector<Edit> inputs_;
  std::vector<std::string> conditions_;  ///< Of each benchmark.

  mutable std::mutex mutex_;
  std::set<std::string> warnings_;
};

/// Runs the build command in the user's own folder, its output going to `output`. Throws `could_not_measure`.
void build_in_place(const Config& config, int output);

}  // namespace whittle
