#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "engine/protocol/arena.h"
#include "profile/cost_table.h"

namespace whittle::launcher {

/// The launcher reads no symbols, so its caller says where the functions of `--region` and `--calls` start.
class FunctionFinder {
 public:
  virtual ~FunctionFinder() = default;

  /// Sorted by address. Throws where a region could not be counted whole.
  virtual std::vector<protocol::FunctionStart> functions_of(const std::string& path) = 0;
  /// The program has code from a file that is no longer at `path`, or that the launcher cannot see.
  virtual void file_is_out_of_sight(const std::string& path) = 0;
};

/// One command to count.
struct Job {
  protocol::Settings settings;
  protocol::ValgrindSettings valgrind;
  std::vector<std::string> command;
  Path executable;                       ///< The file that `command[0]` means.
  Path directory;                        ///< Empty for the current one.
  std::vector<std::string> environment;  ///< All of it, as NAME=VALUE.

  // Descriptors for the program's standard streams.
  int input = 0;
  int output = 1;
  int errors = 2;

  /// With a timeout the command gets its own process group, which is killed when the time is up.
  std::optional<std::chrono::milliseconds> timeout;
  /// Called a few times a second during a long run, with the instructions counted so far.
  std::function<void(Count)> on_progress;
  std::optional<Path> switch_log;  ///< The file for the log of switches between tasks, if one is wanted.
};

}  // namespace whittle::launcher
