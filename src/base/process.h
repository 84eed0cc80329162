#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace whittle {

/// Stand-ins for a descriptor in `ProcessOptions`.
constexpr int null_stream = -1;      ///< /dev/null.
constexpr int captured_stream = -2;  ///< Collected in the result.
constexpr int same_as_output = -3;   ///< For `errors`: the shell's 2>&1.

struct ProcessOptions {
  Path directory;                                       ///< Empty for the current one.
  std::optional<std::vector<std::string>> environment;  ///< All of it, as NAME=VALUE; by default ours.
  int input = null_stream;
  std::optional<std::string> input_text;  ///< Given to the child in place of `input`.
  int output = captured_stream;
  int errors = captured_stream;
  /// With a timeout the child gets its own process group, which is killed when the time is up.
  std::optional<std::chrono::milliseconds> timeout;
};

struct ProcessResult {
  int status = 0;  ///< As a shell reports it: 128 + the signal after a kill.
  int signal = 0;
  bool timed_out = false;
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return status == 0 && !timed_out; }
};

/// Runs a command, without a shell, and waits for it. Safe to call from several threads. It returns when the child
/// ends, even if that leaves a daemon holding its streams. Throws `not_found` or `cannot_execute` if it cannot start.
ProcessResult run_process(const std::vector<std::string>& command, const ProcessOptions& options = {});

/// Keeps `signal` from ending this process, while the programs that it starts get it as they would have.
void outlive_signal(int signal);

/// Our own environment, as NAME=VALUE.
std::vector<std::string> current_environment();

/// `environment` with `changes` laid over it: NAME=VALUE sets a variable and NAME alone removes it.
std::vector<std::string> with_variables(std::vector<std::string> environment, const std::vector<std::string>& changes);

/// The executable called `name` in the colon-separated `search_path`, by default our PATH.
std::optional<Path> find_program(std::string_view name, std::optional<std::string_view> search_path = std::nullopt);

}  // namespace whittle
