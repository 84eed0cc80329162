#include "stopwatch/session.h"

#include <random>

#include "base/error.h"
#include "base/interrupt.h"
#include "clock/system_clocks.h"
#include "stopwatch/machine_load.h"
#include "stopwatch/run_failures.h"
#include "stopwatch/run_warnings.h"
#include "stopwatch/shared_core.h"
#include "stopwatch/spawner.h"

namespace whittle::stopwatch {
namespace {

/// A quick test of the clock. There is none after Ctrl-C, which would cut the sample short.
std::optional<clock::ClockSample> glance_at_clock() {
  const auto sample_for = [](double seconds) {
    return clock::sample_clock(clock::monotonic_clock(), clock::kernel_time_ns, seconds);
  };
  clock::ClockSample sample = sample_for(0.001);
  if (!sample.step_ns) sample = sample_for(0.05);  // A coarse clock needs time to move.
  return interrupted() ? std::nullopt : std::optional(sample);
}

class Conductor {
 public:
  Conductor(const std::vector<Contender>& contenders, const SessionOptions& options, const HardwareCounters& counters)
      : contenders_(contenders), options_(options), events_(counters.events), spawner_(counters.events) {}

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
  std::optional<std::string> run_regardless(const std::optional<Invocation>& hook) {
    if (!hook) return std::nullopt;
    return hook_failure(*hook, run_counting_cpu(*hook));
  }

  void run_hook(const std::optional<Invocation>& hook, std::string_view role) {
    const std::optional<std::string> failure = run_regardless(hook);
    if (failure && !interrupted()) throw could_not_measure("{} {}", role, *failure);
  }

  TimedRun run_counting_cpu(const Invocation& invocation) {
    const TimedRun timed = spawner_.run(invocation);
    own_cpu_seconds_ += timed.usage.cpu_seconds();
    return timed;
  }

  /// Prepares, times and concludes one run. Returns nothing after Ctrl-C.
  std::optional<TimedRun> run_once(const Contender& contender) {
    if (interrupted()) return std::nullopt;
    run_hook(contender.prepare, "the preparation");
    if (interrupted()) return std::nullopt;
    const TimedRun timed = run_counting_cpu(contender.command);
    const std::optional<std::string> failure = command_failure(contender, timed, options_.ignore_failure);
    if (failure && !interrupted()) {
      run_regardless(contender.conclude);
      throw could_not_measure("{}", *failure);
    }
    run_hook(contender.conclude, "the conclusion");
    return interrupted() ? std::nullopt : std::optional(timed);
  }

  void warm_up() {
    for (size_t done = 0; done < options_.warmup_rounds && !interrupted(); ++done) {
      options_.report_progress("warm-up rounds", done, options_.warmup_rounds);
      for (const Contender& contender : contenders_) run_once(contender);
    }
  }

  void measure(Session& session) {
    for (const Contender& contender : contenders_) session.commands.push_back({contender.name, contender.parameters});
    if (options_.shared_core) {
      measure_on_shared_core(contenders_, options_, events_, session);
    } else {
      measure_in_turns(session);
    }
  }

  void measure_in_turns(Session& session) {
    own_cpu_seconds_ = 0;
    const LoadWatch load;
    const RoundRunner runner{
        .run = [&](size_t index) -> std::optional<double> {
          const std::optional<TimedRun> timed = run_once(contenders_[index]);
          if (!timed) return std::nullopt;
          session.commands[index].runs.push_back(*timed);
          return timed->usage.wall_seconds;
        },
        .elapsed_seconds = [&] { return load.elapsed_seconds(); },
        .progress = [&](size_t done, size_t expected) { options_.report_progress("rounds", done, expected); }};
    options_.report_progress("rounds", 0, options_.limits.min_rounds);
    const auto times = run_rounds(contenders_.size(), options_.limits, std::random_device()(), runner);
    if (times.front().empty()) {
      throw Error(ErrorKind::interrupted, "interrupted before the first round was finished");
    }

    for (CommandTimes& command : session.commands) command.runs.resize(times.front().size());
    session.comparisons = compare_with_first(times);
    session.interrupted = interrupted();
    const Circumstances circumstances{
        .load = load.other_load(own_cpu_seconds_), .clock = glance_at_clock(), .warmed_up = options_.warmup_rounds > 0};
    session.warnings = warnings_about(session, circumstances);
  }

  const std::vector<Contender>& contenders_;
  const SessionOptions& options_;
  const std::vector<CounterEvent>& events_;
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

}  // namespace whittle::stopwatch
