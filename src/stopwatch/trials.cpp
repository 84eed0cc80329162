#include "stopwatch/trials.h"

#include <algorithm>
#include <cmath>

namespace whittle::stopwatch {
namespace {

/// This gives each command some dozens of time slices in a trial.
constexpr double least_seconds_for_each_command = 0.1;

double cost_until(double close_seconds, std::span<const FinishedRun> runs) {
  double cpu_seconds = 0;
  double whole_runs = 0;
  for (const FinishedRun& run : runs) {
    double part = 1;
    if (run.end_seconds > close_seconds) {
      part = std::max(0.0, (close_seconds - run.start_seconds) / (run.end_seconds - run.start_seconds));
    }
    cpu_seconds += part * run.cpu_seconds;
    whole_runs += part;
  }
  return cpu_seconds / whole_runs;
}

}  // namespace

/// Of two nearly equal commands, the one that ends first would start a run that hardly counts, and the trial would
/// take half as long again.
bool Trials::others_are_nearly_done(size_t command, const RunsByCommand& runs) const {
  constexpr double tolerated_overhang = 1.1;
  if (earlier_lengths_.empty()) return false;
  const double covered_seconds = static_cast<double>(runs[command].size()) * earlier_lengths_[command];
  for (size_t other = 0; other < runs.size(); ++other) {
    if (runs[other].empty() && earlier_lengths_[other] > tolerated_overhang * covered_seconds) return false;
  }
  return true;
}

std::optional<std::vector<double>> Trials::run(std::span<const size_t> order, const TrialRunner& runner) {
  const double least_seconds = least_seconds_for_each_command * static_cast<double>(order.size());
  RunsByCommand runs(order.size());
  double open_seconds = INFINITY;
  std::optional<double> close_seconds;

  for (const size_t command : order) runner.start(command);
  for (size_t under_way = order.size(); under_way > 0;) {
    const std::optional<FinishedRun> run = runner.next_finished();
    if (!run) return std::nullopt;
    runs[run->command].push_back(*run);
    open_seconds = std::min(open_seconds, run->start_seconds);

    const bool is_long_enough = run->end_seconds - open_seconds >= least_seconds;
    const bool all_have_run = std::ranges::none_of(runs, &std::vector<FinishedRun>::empty);
    if (!close_seconds && all_have_run && (is_long_enough || under_way < order.size())) {
      // A run may be reported late, after its conclusion, so the last to be heard of need not be the last to end.
      close_seconds = run->end_seconds;
      for (const auto& own : runs) close_seconds = std::max(*close_seconds, own.back().end_seconds);
    }
    if (close_seconds || (is_long_enough && others_are_nearly_done(run->command, runs))) {
      --under_way;
    } else {
      runner.start(run->command);
    }
  }

  std::vector<double> costs;
  earlier_lengths_.clear();
  for (const auto& own : runs) {
    costs.push_back(cost_until(close_seconds.value_or(INFINITY), own));
    earlier_lengths_.push_back(own.front().end_seconds - own.front().start_seconds);
  }
  return costs;
}

}  // namespace whittle::stopwatch
