#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/ending.h"
#include "base/files.h"
#include "stopwatch/counters.h"
#include "stopwatch/usage.h"

namespace whittle::stopwatch {

/// A command and how to start it.
struct Invocation {
  /// With `file` and `pipe`, errors are thrown away. `all_to_errors` keeps our standard output clean.
  enum class Output { file, pipe, inherit, all_to_errors };

  std::vector<std::string> words;
  Path directory;                      ///< Empty for the current one.
  std::vector<std::string> variables;  ///< NAME=VALUE, laid over our environment.
  Path input = "/dev/null";
  Output output = Output::file;
  Path output_file = "/dev/null";
  std::optional<std::chrono::milliseconds> timeout;

  [[nodiscard]] bool shows_output() const { return output == Output::inherit || output == Output::all_to_errors; }
};

/// On a shared core, a process that outlives its command by more than this is taken for a daemon.
constexpr std::chrono::seconds patience_with_orphans{5};

/// How one run of an invocation ended, and what it cost. It is plain data, since it crosses a socket.
struct TimedRun {
  /// What kept the command from starting.
  enum class Obstacle { none, directory, input, output, timer, core, program };

  Obstacle obstacle = Obstacle::none;
  int error_number = 0;  ///< The obstacle's cause.
  Ending ending;
  bool memory_below_floor = false;  ///< The peak is that of the starting process; the command needed no more.
  Usage usage;
  // These two are looked for only on a shared core.
  bool left_core = false;       ///< Its first process ended with another affinity than it was given.
  bool left_processes = false;  ///< Some of its descendants outlasted the wait for them.

  [[nodiscard]] bool started() const { return obstacle == Obstacle::none; }
  [[nodiscard]] bool succeeded() const { return started() && ending.succeeded(); }
};

/// What went wrong, to follow the command's name: "exited with status 3".
std::string failure_text(const Invocation& invocation, const TimedRun& timed);

/// Runs commands and measures them. It takes over the signals and the working directory of its process.
class Stopwatch {
 public:
  /// With a `core`, commands are pinned to it, and a run includes the descendants that it does not wait for.
  Stopwatch(std::vector<CounterEvent> events, std::optional<int> core);
  TimedRun run(const Invocation& invocation);

 private:
  std::vector<CounterEvent> events_;
  std::optional<int> core_;
  ChildTraffic traffic_;
  Descriptor home_;
  Descriptor null_;
};

}  // namespace whittle::stopwatch
