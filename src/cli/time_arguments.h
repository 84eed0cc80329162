#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "stopwatch/command_lines.h"

namespace whittle::cli {

/// The command line of `whittle time`. Where hyperfine has a flag, this has the same one.
struct TimeArguments {
  stopwatch::CommandLines lines;
  std::vector<std::string> trailing_command;
  std::optional<std::string> against;
  std::vector<std::string> benchmarks;

  int64_t warmup = 0;
  std::optional<int64_t> runs;
  std::optional<int64_t> min_runs;
  std::optional<int64_t> max_runs;
  std::optional<double> max_seconds;
  bool ignore_failure = false;
  bool shared_core = false;

  std::vector<std::string> parameter_lists;
  std::vector<std::string> parameter_scans;
  std::string parameter_step = "1";

  std::string shell = "none";
  bool no_shell = false;
  std::string input = "null";
  std::string output = "null";
  bool show_output = false;

  bool json = false;
  std::string style = "auto";
  std::string time_unit;
  std::string export_json;
  std::string export_csv;
  std::string export_markdown;

  std::vector<Option> options();

  // These throw `bad_input` for values that make no sense.
  [[nodiscard]] stopwatch::CommandLines command_lines() const;
  /// For `--against`, where whittle.toml says all but where input and output go.
  [[nodiscard]] stopwatch::Invocation benchmark_streams() const;
  [[nodiscard]] stopwatch::SessionOptions session_options() const;
};

}  // namespace whittle::cli
