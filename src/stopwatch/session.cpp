#include "stopwatch/session.h"

#include <random>

#include "base/error.h"
#include "base/interrupt.h"
#include "clock/system_clocks.h"
#include "stopwatch/machine_load.h"
#include "stopwatch/run_warnings.h"
#include "stopwatch/spawner.h"

namespace whittle::timing {
namespace {

Error command_failure(const Contender& contender, const Outcome& outcome) {
  const std::string cause = describe_failure(contender.command, outcome);
  if (outcome.obstacle == Outcome::Obstacle::program) {
    return could_not_measure("`{}`: {}; check the name, or add `--shell sh` if it needs a shell", contender.name,
                             cause);
  }
  if (!outcome.started()) return could_not_measure("`{}`: {}", contender.name, cause);
  return could_not_measure("`{}` {}; see why with --show-output{}", contender.name, cause,
                           outcome.ending.timed_out() ? "" : ", or time it all the same with --ignore-failure");
}

/// Nothing after Ctrl-C, which would cut the sample short.
std::optional<ClockSample> glance_at_clock() {
  const Clock clock = monotonic_clock();
  ClockSample sample = sample_clock(clock, kernel_time_ns, 0.001);
  if (!sample.step_ns) sample = sample_clock(clock, kernel_time_ns, 0.05);  // A coarse clock needs time to move.
  return interrupted() ? std::nullopt : std::optional(sample);
}

class Conductor {
 public:
  Conductor(const std::vector<Contender>& contenders, const SessionOptions& options, const HardwareCounters& counters)
      : contenders_(contenders), options_(options), spawner_(counters.events) {}

  /// Sets up, warms up, times and cleans up.
  void conduct(Session& session) {
    try {
      for (const Contender& contender : contenders_) run_hook(contender.setup, "setup");
      warm_up();
      measure(session);
    } catch (const Error&) {
      for (const Contender& contender : contenders_) run_regardless(contender.cleanup);
      throw;
    }
    for (const Contender& contender : contenders_) {
      // Failing now would throw the measurements away.
      if (const auto failure = run_regardless(contender.cleanup)) session.warnings.push_back("cleanup " + *failure);
    }
  }

 private:
  /// Returns what went wrong, if anything did.
  std::optional<std::string> run_regardless(const std::optional<Launch>& hook) {
    if (!hook) return std::nullopt;
    const Outcome outcome = run_launch(*hook);
    if (outcome.succeeded()) return std::nullopt;
    return fmt::format("`{}` {}; see why with --show-output", hook->words.back(), describe_failure(*hook, outcome));
  }

  void run_hook(const std::optional<Launch>& hook, std::string_view role) {
    const std::optional<std::string> failure = run_regardless(hook);
    if (failure && !interrupted()) throw could_not_measure("{} {}", role, *failure);
  }

  Outcome run_launch(const Launch& launch) {
    const Outcome outcome = spawner_.run(launch);
    own_cpu_seconds_ += outcome.usage.user_seconds + outcome.usage.system_seconds;
    return outcome;
  }

  /// Nothing after Ctrl-C.
  std::optional<Outcome> run_once(const Contender& contender) {
    if (interrupted()) return std::nullopt;
    run_hook(contender.prepare, "the preparation");
    if (interrupted()) return std::nullopt;
    const Outcome outcome = run_launch(contender.command);
    const bool tolerated = options_.ignore_failure && outcome.started() && !outcome.ending.timed_out();
    if (!outcome.succeeded() && !tolerated && !interrupted()) {
      run_regardless(contender.conclude);
      throw command_failure(contender, outcome);
    }
    run_hook(contender.conclude, "the conclusion");
    return interrupted() ? std::nullopt : std::optional(outcome);
  }

  void report_progress(std::string_view stage, size_t done, size_t expected) const {
    if (options_.progress) options_.progress(stage, done, expected);
  }

  void warm_up() {
    for (size_t done = 0; done < options_.warmup_rounds && !interrupted(); ++done) {
      report_progress("warm-up rounds", done, options_.warmup_rounds);
      for (const Contender& contender : contenders_) run_once(contender);
    }
  }

  void measure(Session& session) {
    for (const Contender& contender : contenders_) session.commands.push_back({contender.name, contender.parameters});
    own_cpu_seconds_ = 0;
    const LoadWatch load;
    const RoundRunner runner{
        .run = [&](size_t index) -> std::optional<double> {
          const std::optional<Outcome> outcome = run_once(contenders_[index]);
          if (!outcome) return std::nullopt;
          session.commands[index].runs.push_back(*outcome);
          return outcome->usage.wall_seconds;
        },
        .elapsed_seconds = [&] { return load.elapsed_seconds(); },
        .progress = [&](size_t done, size_t expected) { report_progress("rounds", done, expected); }};
    report_progress("rounds", 0, options_.limits.min_rounds);
    const auto times = run_rounds(contenders_.size(), options_.limits, std::random_device()(), runner);
    if (times.front().empty()) {
      throw Error(ErrorKind::interrupted, "interrupted before the first round was finished");
    }

    for (CommandTimes& command : session.commands) command.runs.resize(times.front().size());
    for (size_t index = 1; index < times.size(); ++index) {
      session.comparisons.push_back(compare_rounds(times.front(), times[index]));
    }
    session.interrupted = interrupted();
    const Conditions conditions{
        .load = load.other_load(own_cpu_seconds_), .clock = glance_at_clock(), .warmed_up = options_.warmup_rounds > 0};
    session.warnings = warnings_about(session, conditions);
  }

  const std::vector<Contender>& contenders_;
  const SessionOptions& options_;
  Spawner spawner_;
  double own_cpu_seconds_ = 0;
};

}  // namespace

Session time_contenders(const std::vector<Contender>& contenders, const SessionOptions& options) {
  const HardwareCounters counters = find_hardware_counters();
  Session session{.counters_note = counters.note};
  Conductor(contenders, options, counters).conduct(session);
  return session;
}

}  // namespace whittle::timing
