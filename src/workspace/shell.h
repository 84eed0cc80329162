#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"
#include "base/process.h"

namespace whittle {

/// A command of whittle.toml that did not succeed.
struct CommandFailure {
  std::string message;  ///< A line that says how it ended, then the end of what it printed.
  bool timed_out = false;
  bool interrupted = false;  ///< Killed from outside, which says nothing about the revision.
};

/// A nameless file for what a command prints. Unlike a pipe it costs the command the same on every run, and goes on
/// working for a server that the command leaves running.
class Transcript {
 public:
  Transcript();
  [[nodiscard]] int descriptor() const { return file_.get(); }
  /// At most the last `bytes`.
  [[nodiscard]] std::string tail(size_t bytes = 4000) const;
  /// Of the text, without any mention of `folder`.
  [[nodiscard]] std::string hash_ignoring(const Path& folder) const;

 private:
  Descriptor file_;
};

/// How `what` ("the build") ended, given that it failed.
CommandFailure describe_failure(std::string_view what, const ProcessResult& ending,
                                std::optional<std::chrono::milliseconds> timeout);

/// Runs a shell command, if it is not empty, with both its streams going to `options.output`. `options.input` stays
/// open until the command ends, even if we are killed first, but the command does not get it: a lock passed there
/// covers the command and no daemon that it starts.
std::optional<CommandFailure> run_shell(std::string_view what, const std::string& command, ProcessOptions options);

}  // namespace whittle
