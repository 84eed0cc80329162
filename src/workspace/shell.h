#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"
#include "base/process.h"

namespace whittle {

/// A command of whittle.toml that did not succeed.
struct CommandFailure {
  std::string message;  ///< A line that says how it ended, then the end of what it printed.
  std::string log;      ///< The end of what it printed, without that line.
  Ending ending;
  /// The cause may well be a full disk, a lack of memory, the network or a missing tool, and not the revision.
  bool is_machines_fault = false;

  /// Whether it was killed, by us or from outside, before it could succeed or fail by itself.
  [[nodiscard]] bool was_cut_short() const { return ending.timed_out() || ending.was_stopped_from_outside(); }
};

/// A nameless file for what a command prints. Unlike a pipe it costs the command the same on every run, and goes on
/// working for a server that the command leaves running.
class Transcript {
 public:
  Transcript();
  [[nodiscard]] int descriptor() const { return file_.get(); }
  /// At most the last `bytes`.
  [[nodiscard]] std::string tail(size_t bytes = 4000) const;
  /// A hash of the text with every mention of `folder` left out, so that it is the same in any work tree.
  [[nodiscard]] std::string hash_ignoring(const Path& folder) const;

 private:
  Descriptor file_;
};

/// `what` is the start of the message, such as "the build". `log` is what the command printed.
CommandFailure describe_failure(std::string_view what, const Ending& ending, std::string_view log);

/// Runs a shell command, if it is not empty, with both its streams going to `options.output`. `options.input` stays
/// open until the command ends, even if we are killed first, but the command does not get it: a lock passed there
/// covers the command and no daemon that it starts.
std::optional<CommandFailure> run_shell(std::string_view what, const std::string& command, ProcessOptions options);

}  // namespace whittle
