#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/ending.h"
#include "base/files.h"
#include "stopwatch/counters.h"
#include "stopwatch/usage.h"

namespace whittle::timing {

/// A command and how to start it.
struct Launch {
  std::vector<std::string> words;
  Path directory;                      ///< Empty for the current one.
  std::vector<std::string> variables;  ///< NAME=VALUE, laid over our environment.
  Path input = "/dev/null";
  /// With `file` and `pipe`, errors are thrown away. `all_to_errors` keeps our standard output clean.
  enum class Output { file, pipe, inherit, all_to_errors } output = Output::file;
  Path output_file = "/dev/null";
  std::optional<std::chrono::milliseconds> timeout;

  [[nodiscard]] bool shows_output() const { return output == Output::inherit || output == Output::all_to_errors; }
};

/// How a launch ended. Plain data, since it crosses a socket.
struct Outcome {
  enum class Obstacle { none, directory, input, output, program } obstacle = Obstacle::none;  ///< To starting.
  int error_number = 0;
  Ending ending;
  bool memory_below_floor = false;  ///< The peak is that of the starting process; the command needed no more.
  Usage usage;

  [[nodiscard]] bool started() const { return obstacle == Obstacle::none; }
  [[nodiscard]] bool succeeded() const { return started() && ending.succeeded(); }
};

/// What went wrong, to follow the command's name: "exited with status 3".
std::string describe_failure(const Launch& launch, const Outcome& outcome);

/// Runs launches and measures them. It takes over the signals and the working directory of its process.
class Stopwatch {
 public:
  explicit Stopwatch(std::vector<CounterEvent> events);
  Outcome run(const Launch& launch);

 private:
  std::vector<CounterEvent> events_;
  ChildTraffic traffic_;
  Descriptor home_;
  Descriptor null_;
};

}  // namespace whittle::timing
