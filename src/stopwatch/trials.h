#pragma once

// Ratios of CPU time that hold on a machine whose speed drifts.
//
// On a shared host a run may take twice as long as the one before it, so commands that take turns are hard to compare.
// In a trial they run at once on one core. The kernel switches between them every few milliseconds, so whatever slows
// one slows the others too. Each starts again when it ends, until all have ended once and the trial is long enough:
//
//     slow  |------------------|
//     fast  |-- a --|-- b --|-- c --|
//                              ^ the trial closes
//
// A command's cost is the mean CPU time of its runs, each weighted by the part of it that came before the close: a and
// b count in full, and c by a third. No run is killed, since the part that it had done would be unknown, and it could
// leave a damaged file behind.
//
// The next trial waits for c, and starts the commands in a new random order. Trials therefore share no run, and equal
// commands are equally likely to win each. That is all that the test in comparison.h asks of a round.

#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace whittle::stopwatch {

struct FinishedRun {
  size_t command = 0;
  double start_seconds = 0;
  double end_seconds = 0;
  double cpu_seconds = 0;
};

/// The system, as a trial sees it.
struct TrialRunner {
  /// Starts one run of a command, and does not wait for it.
  std::function<void(size_t command)> start;
  /// Waits for any run to end. Nothing means that the session is over, and that no run is under way.
  std::function<std::optional<FinishedRun>()> next_finished;
};

class Trials {
 public:
  /// Runs one trial, starting the commands in `order`. Returns the CPU seconds that a run of each costs, or nothing if
  /// the session ended first.
  std::optional<std::vector<double>> run(std::span<const size_t> order, const TrialRunner& runner);

 private:
  using RunsByCommand = std::vector<std::vector<FinishedRun>>;

  [[nodiscard]] bool others_are_nearly_done(size_t command, const RunsByCommand& runs) const;

  /// How long each command's first run lasted in the previous trial.
  std::vector<double> earlier_lengths_;
};

}  // namespace whittle::stopwatch
