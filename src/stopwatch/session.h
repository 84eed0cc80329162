#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "stopwatch/comparison.h"
#include "stopwatch/parameters.h"
#include "stopwatch/rounds.h"
#include "stopwatch/stopwatch.h"

namespace whittle::stopwatch {

/// A command to time, with the untimed ones around it.
struct Contender {
  std::string name;
  Parameters parameters;
  Invocation command;
  std::optional<Invocation> setup;     ///< Once, before any command's first run.
  std::optional<Invocation> prepare;   ///< Before each run.
  std::optional<Invocation> conclude;  ///< After each run, even a failed one.
  std::optional<Invocation> cleanup;   ///< Once, at the end, even after a failure.
};

struct SessionOptions {
  size_t warmup_rounds = 0;
  RoundLimits limits;
  bool ignore_failure = false;
  bool shared_core = false;  ///< Each round is then a trial, as trials.h describes.
  /// Hears "warm-up rounds", "rounds" or "trials", how many are done and how many there will be at most.
  std::function<void(std::string_view stage, size_t done, size_t expected)> progress;

  void report_progress(std::string_view stage, size_t done, size_t expected) const {
    if (progress) progress(stage, done, expected);
  }
};

struct CommandTimes {
  std::string name;
  Parameters parameters;
  std::vector<TimedRun> runs;         ///< One for each round, or one or more for each trial.
  std::vector<double> trial_seconds;  ///< The CPU time of a run in each trial; empty unless a core was shared.

  /// One quantity of every run that has it.
  template <typename Quantity>
  [[nodiscard]] std::vector<double> series(Quantity Usage::* field) const {
    std::vector<double> values;
    for (const TimedRun& run : runs) {
      if (const std::optional<double> value = run.usage.*field) values.push_back(*value);
    }
    return values;
  }
  [[nodiscard]] std::vector<double> wall_seconds() const { return series(&Usage::wall_seconds); }
  [[nodiscard]] std::vector<double> cpu_seconds() const {
    std::vector<double> values(runs.size());
    std::ranges::transform(runs, values.begin(), [](const TimedRun& run) { return run.usage.cpu_seconds(); });
    return values;
  }
  [[nodiscard]] bool shared_core() const { return !trial_seconds.empty(); }
  /// The time of each run that reports show. On a shared core, wall time says only how many commands there were.
  [[nodiscard]] std::vector<double> reported_seconds() const { return shared_core() ? cpu_seconds() : wall_seconds(); }
};

struct Session {
  std::string benchmark;  ///< Its name in whittle.toml, if it comes from there.
  std::vector<CommandTimes> commands;
  std::vector<SpeedComparison> comparisons;  ///< Each later command is compared with the first.
  std::string counters_note;                 ///< Why there are no hardware counts, if there are none.
  std::vector<std::string> warnings;
  bool interrupted = false;

  [[nodiscard]] bool shared_core() const { return commands.front().shared_core(); }
};

/// Times the contenders in shuffled rounds, or in trials on a shared core. After Ctrl-C it returns the finished ones.
/// Throws `could_not_measure` if a command fails, or if no round was finished.
Session time_contenders(const std::vector<Contender>& contenders, const SessionOptions& options);

}  // namespace whittle::stopwatch
