#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stopwatch/session.h"
#include "stopwatch/spawner.h"

namespace whittle::stopwatch {

/// Takes one contender through preparation, run and conclusion without blocking, so that others can go beside it.
class Lane {
 public:
  struct Run {
    TimedRun timed;
    double start_seconds = 0;  ///< On the steady clock.
    double end_seconds = 0;
  };

  /// `company` is the number of commands on the core, by which timeouts are multiplied.
  Lane(Contender contender, const std::vector<CounterEvent>& events, int core, int company, bool ignore_failure);

  /// Starts the next run's preparation alone, so that the run can later start at once.
  void prepare();
  /// Starts a run, with its preparation unless that is done, and then its conclusion.
  void start();
  /// Takes the next step, once `descriptor` is readable. Returns the run when its conclusion is over.
  std::optional<Run> advance();
  /// Lets the step that is under way end, and starts nothing more but a conclusion that is owed.
  void stop();
  /// Passes on Ctrl-C, except to a conclusion.
  void interrupt() const;

  [[nodiscard]] bool is_busy() const { return stage_ != Stage::idle && stage_ != Stage::prepared; }
  [[nodiscard]] bool is_running_command() const { return stage_ == Stage::running; }
  [[nodiscard]] int descriptor() const { return active_spawner().descriptor(); }
  /// The process whose descendants are the command's.
  [[nodiscard]] pid_t ancestor() const { return command_spawner_.process(); }
  /// The first thing that went wrong. The lane has then stopped.
  [[nodiscard]] const std::optional<std::string>& failure() const { return failure_; }

 private:
  enum class Stage { idle, preparing, prepared, running, concluding };

  [[nodiscard]] const Spawner& active_spawner() const;
  void start_command();
  void start_conclusion();
  void after_preparation(const Invocation& hook, const TimedRun& timed);
  void after_command(const TimedRun& timed);
  void after_conclusion(const Invocation& hook, const TimedRun& timed);
  void fail(std::string message);

  const Contender contender_;
  int company_;
  bool ignore_failure_;
  Spawner command_spawner_;
  /// Hooks have their own, so that a server which one starts is neither pinned nor taken for the command's child.
  std::optional<Spawner> hook_spawner_;

  Stage stage_ = Stage::idle;
  bool run_is_wanted_ = false;
  bool stopped_ = false;
  Run run_;
  std::optional<std::string> failure_;
};

}  // namespace whittle::stopwatch
