#pragma once

// Runs a command to its end, and collects what it prints.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/ending.h"
#include "base/environment.h"

namespace whittle {

/// Stand-ins for a descriptor in `ProcessOptions`.
constexpr int null_stream = -1;      ///< /dev/null.
constexpr int captured_stream = -2;  ///< Collected in the result.
constexpr int same_as_output = -3;   ///< For `errors`: the shell's 2>&1.

struct ProcessOptions {
  Path directory;                          ///< Empty for the current one.
  std::optional<Environment> environment;  ///< By default ours.
  int input = null_stream;
  std::optional<std::string> input_text;  ///< Given to the child in place of `input`.
  int output = captured_stream;
  int errors = captured_stream;
  /// With a timeout the child gets its own process group, which is killed when the time is up.
  std::optional<std::chrono::milliseconds> timeout;
};

struct ProcessResult {
  Ending ending;
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return ending.succeeded(); }
};

/// Runs a command, without a shell, and waits for it. Safe to call from several threads. It returns when the child
/// ends, even if that leaves a daemon holding its streams. Throws `not_found` or `cannot_execute` if it cannot start.
ProcessResult run_process(const std::vector<std::string>& command, const ProcessOptions& options = {});

}  // namespace whittle
