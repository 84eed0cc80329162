#pragma once

// Runs one command at any size, and refuses a run whose counts would mislead a fit.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/measure.h"

namespace whittle {

/// Each text may have "{n}" in it, as may the command, the environment, the regions and the process of `options`.
struct SizedCommand {
  RunOptions options;
  std::optional<std::string> setup;   ///< A shell command that comes before the run, and is not counted.
  std::optional<std::string> input;   ///< A file for standard input.
  std::optional<std::string> output;  ///< A file for the profile.
  bool shows_output = false;          ///< Standard output goes to standard error, and not to /dev/null.
  bool ignores_failure = false;

  /// Whether the size reaches the program in any way.
  [[nodiscard]] bool has_size_mark() const;
};

/// `text` with the size in place of each "{n}". Without a size it is left as it is.
std::string with_size(std::string_view text, std::optional<Count> size);

class SizedRuns {
 public:
  explicit SizedRuns(SizedCommand command);

  /// Throws `could_not_measure` for a run that fails or is incomplete, and whatever `measure` throws. With `only_case`,
  /// just that benchmark of a suite is counted, and the profile is not saved.
  Profile run(std::optional<Count> size, const std::string& only_case = "");

  /// For the end: what was sent to our standard input through a pipe, and never reached the program.
  [[nodiscard]] std::optional<std::string> unread_input_warning() const;

 private:
  [[nodiscard]] RunOptions options_for(std::optional<Count> size) const;
  void set_up(std::optional<Count> size) const;
  void refuse_unsound(const Profile& profile) const;

  SizedCommand command_;
  off_t input_start_;  ///< Below zero unless our standard input is a file.
};

}  // namespace whittle
