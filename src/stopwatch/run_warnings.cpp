#include "stopwatch/run_warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "output/units.h"
#include "stopwatch/statistics.h"

namespace whittle::stopwatch {
namespace {

using Warning = std::optional<std::string>;

/// Smaller effects than this are not worth a warning.
constexpr double notable_share = 0.05;

/// The time above which a run does not belong with the rest. Run times have long tails by nature, so this is far out.
double outlier_limit(const std::vector<double>& times) {
  return std::max(median(times) + 10 * robust_deviation(times), median(times) * 1.25);
}

Warning outliers_warning(const CommandTimes& command, bool warmed_up) {
  const std::vector<double> times = command.wall_seconds();
  if (times.size() < 5) return std::nullopt;
  const double limit = outlier_limit(times);
  std::vector<double> usual = times;
  const size_t outliers = std::erase_if(usual, [&](double time) { return time > limit; });
  const double added_to_mean = mean(times) / mean(usual) - 1;
  if (outliers == 0 || added_to_mean < notable_share) return std::nullopt;
  if (outliers == 1 && times.front() > limit && !warmed_up) {
    return fmt::format(
        "the first run of `{}` was an outlier, {} against {}; fill caches with --warmup, or empty them with --prepare",
        command.name, format_time(times.front()), format_time(median(times)));
  }
  return fmt::format(
      "`{}` had outliers in {} of {} runs (up to {}), which add {} to its mean; ratios describe typical runs, so if "
      "the command causes these itself, compare the means too",
      command.name, outliers, times.size(), format_time(std::ranges::max(times)), format_share(added_to_mean));
}

/// The change from the first third of the runs to the last, as a fraction; nothing if noise could explain it.
std::optional<double> drift_of(const std::vector<double>& times) {
  const auto third = static_cast<ptrdiff_t>(times.size() / 3);
  if (third < 3) return std::nullopt;
  const std::vector<double> early(times.begin(), times.begin() + third);
  const std::vector<double> late(times.end() - third, times.end());
  const double change = median(late) - median(early);
  const double noise = std::hypot(robust_deviation(early), robust_deviation(late)) / std::sqrt(third);
  if (std::abs(change) <= std::max(notable_share * median(early), 5 * noise)) return std::nullopt;
  return change / median(early);
}

/// One warning, for the command that drifted most: when the machine drifts, they all do.
Warning drift_warning(const Session& session) {
  const CommandTimes* worst = nullptr;
  double worst_drift = 0;
  for (const CommandTimes& command : session.commands) {
    if (const double drift = drift_of(command.wall_seconds()).value_or(0); std::abs(drift) > std::abs(worst_drift)) {
      worst = &command;
      worst_drift = drift;
    }
  }
  if (worst == nullptr) return std::nullopt;
  return fmt::format(
      "times drifted: the last runs of `{}` took {} {} than the first; a machine's drift leaves ratios fair, but if "
      "each run leaves something behind, reset it with --prepare",
      worst->name, format_share(std::abs(worst_drift)), worst_drift > 0 ? "more" : "less");
}

Warning load_warning(const std::optional<OtherLoad>& load) {
  if (!load || load->busy_cpus < 0.3 * load->cpus) return std::nullopt;
  return fmt::format(
      "the machine was under load: other work kept {:.1f} of its {} CPUs busy; try again when it is idle, or count "
      "instructions with `whittle run`",
      load->busy_cpus, load->cpus);
}

Warning clock_warning(const Session& session, const std::optional<clock::ClockSample>& clock) {
  if (!clock) return std::nullopt;
  double shortest_ns = INFINITY;
  for (const CommandTimes& command : session.commands) {
    shortest_ns = std::min(shortest_ns, median(command.wall_seconds()) * 1e9);
  }
  if (clock->backwards > 0) return "the clock went backwards, so these times may be wrong; run `whittle clock`";
  if (!clock->step_ns || *clock->step_ns > 0.001 * shortest_ns) {
    return fmt::format("the clock is too coarse for these times: it moves in steps of {}; run `whittle clock`",
                       clock->step_ns ? format_ns(*clock->step_ns) : "many milliseconds");
  }
  // Well above the limit of `whittle clock`, because a glance is less exact and a slow clock less harmful here.
  if (clock->ns_per_read > 3 * clock::good_read_ns) {
    return fmt::format("the clock is slow, at {} a read, which holds back commands that read it; run `whittle clock`",
                       format_ns(clock->ns_per_read));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> failures_warning(const CommandTimes& command) {
  const auto failed = std::ranges::count(command.runs, false, &TimedRun::succeeded);
  if (failed == 0) return std::nullopt;
  return fmt::format("`{}` failed in {} of {} runs, and those are in its times", command.name, failed,
                     command.runs.size());
}

std::vector<std::string> warnings_about(const Session& session, const Circumstances& circumstances) {
  std::vector<std::string> warnings;
  const auto add = [&](Warning warning) {
    if (warning) warnings.push_back(std::move(*warning));
  };
  if (session.interrupted) add("interrupted; these are the rounds that were finished");
  for (const CommandTimes& command : session.commands) {
    add(failures_warning(command));
    add(outliers_warning(command, circumstances.warmed_up));
  }
  add(drift_warning(session));
  add(load_warning(circumstances.load));
  add(clock_warning(session, circumstances.clock));
  return warnings;
}

}  // namespace whittle::stopwatch
