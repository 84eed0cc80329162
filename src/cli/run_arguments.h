#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "measure/run_options.h"

namespace whittle::cli {

/// What was typed after `whittle run`.
struct RunArguments {
  std::vector<std::string> benchmarks;
  std::optional<std::string> output;
  int64_t repeat = 1;
  bool json = false;
  bool quiet = false;

  /// Holds the command after `--`, and the options that need no parsing.
  RunOptions options;
  std::optional<std::string> engine;
  std::optional<int64_t> seed;
  std::optional<std::string> i1;
  std::optional<std::string> d1;
  std::optional<std::string> ll;
  bool no_source = false;

  std::vector<Option> describe();

  /// `base` with whatever was typed laid over it. Throws `bad_input`.
  [[nodiscard]] RunOptions laid_over(RunOptions base) const;
};

}  // namespace whittle::cli
