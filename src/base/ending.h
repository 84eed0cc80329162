#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace whittle {

/// How a child process ended.
struct Ending {
  int status = 0;  ///< As a shell reports it: 128 + the signal after a kill.
  int signal = 0;
  std::optional<std::chrono::milliseconds> timeout_reached;  ///< The limit at which we killed it, if we did.

  static Ending of_wait_status(int status);

  [[nodiscard]] bool timed_out() const { return timeout_reached.has_value(); }
  [[nodiscard]] bool succeeded() const { return status == 0 && !timed_out(); }
  /// Whether the user or the kernel stopped it, which says nothing about the program. This goes by the status, so that
  /// it also holds for a shell whose command was stopped.
  [[nodiscard]] bool was_stopped_from_outside() const;

  /// The words that follow the child's name in a message: "ended with status 3", "was killed by signal 9 (Killed)" or
  /// "ran past its timeout of 5 s". `verb` takes the place of "ended".
  [[nodiscard]] std::string text(std::string_view verb = "ended") const;
};

}  // namespace whittle
