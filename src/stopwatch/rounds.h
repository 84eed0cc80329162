#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace whittle::stopwatch {

/// How many rounds to run. The times are for each command, with its preparations.
struct RoundLimits {
  size_t min_rounds = 10;
  size_t max_rounds = 100'000;
  double min_seconds = 0.5;  ///< Keeps a moment's calm from passing for precision.
  double max_seconds = 5;    ///< Gives way to `min_rounds`.
};

/// The system, as `run_rounds` sees it.
struct RoundRunner {
  /// Runs one command and returns its time; nothing ends the session, dropping the unfinished round.
  std::function<std::optional<double>(size_t command)> run;
  std::function<double()> elapsed_seconds;
  /// Hears, after each round, how many are done and how many there will be at most.
  std::function<void(size_t done, size_t expected)> progress;
};

/// Runs every command once a round, in shuffled order, until the limits or the statistics say stop.
/// Returns the times of each command, a round at each index.
std::vector<std::vector<double>> run_rounds(size_t commands, const RoundLimits& limits, uint64_t seed,
                                            const RoundRunner& runner);

/// Like `RoundRunner`, for rounds in which the commands do not take turns.
struct WholeRoundRunner {
  /// Starts the commands in this order, and returns the time of each by its index; nothing ends the session.
  std::function<std::optional<std::vector<double>>(std::span<const size_t> order)> run;
  std::function<double()> elapsed_seconds;
  std::function<void(size_t done, size_t expected)> progress;
};

std::vector<std::vector<double>> run_whole_rounds(size_t commands, const RoundLimits& limits, uint64_t seed,
                                                  const WholeRoundRunner& runner);

}  // namespace whittle::stopwatch
