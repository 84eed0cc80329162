#include "cli/time_arguments.h"

#include <algorithm>

#include "base/shell_words.h"
#include "base/text.h"

namespace whittle::cli {
namespace {

using stopwatch::Invocation;

size_t checked_run_count(int64_t count, std::string_view flag, int64_t least = 1) {
  constexpr int64_t most = 10'000'000;
  if (count < least || count > most) throw bad_input("{} must be from {} to {}", flag, least, with_commas(most));
  return static_cast<size_t>(count);
}

stopwatch::RoundLimits round_limits(const TimeArguments& arguments) {
  stopwatch::RoundLimits limits;
  if (arguments.runs) {
    if (arguments.min_runs || arguments.max_runs || arguments.max_seconds) {
      throw bad_input("--runs fixes the number of runs; leave out --min-runs, --max-runs and --max-time");
    }
    limits.min_rounds = limits.max_rounds = checked_run_count(*arguments.runs, "--runs");
  }
  if (arguments.min_runs) {
    limits.min_rounds = checked_run_count(*arguments.min_runs, "--min-runs");
    limits.max_rounds = std::max(limits.max_rounds, limits.min_rounds);
  }
  if (arguments.max_runs) {
    limits.max_rounds = checked_run_count(*arguments.max_runs, "--max-runs", arguments.min_runs.value_or(1));
    limits.min_rounds = std::min(limits.min_rounds, limits.max_rounds);
  }
  if (arguments.max_seconds) {
    if (!(*arguments.max_seconds > 0)) throw bad_input("--max-time must be a number of seconds above 0");
    limits.max_seconds = *arguments.max_seconds;
  }
  return limits;
}

Invocation timed_streams(const TimeArguments& arguments) {
  Invocation streams;
  if (arguments.input != "null") streams.input = arguments.input;
  if (arguments.show_output || arguments.output == "inherit") {
    streams.output = arguments.json ? Invocation::Output::all_to_errors : Invocation::Output::inherit;
  } else if (arguments.output == "pipe") {
    streams.output = Invocation::Output::pipe;
  } else if (arguments.output != "null") {
    if (arguments.output.find('/') == std::string::npos) {
      throw bad_input("--output takes null, pipe, inherit or a path; for a file of that name write ./{}",
                      arguments.output);
    }
    std::error_code error;
    if (arguments.shared_core && !std::filesystem::is_character_file(arguments.output, error)) {
      throw bad_input(
          "with --shared-core the commands would all write {} at once; use `--output pipe`, or redirect "
          "each to its own file with `--shell sh`",
          arguments.output);
    }
    streams.output_file = arguments.output;
  }
  return streams;
}

}  // namespace

std::vector<Option> TimeArguments::options() {
  return {
      {"COMMAND", &lines.commands, "What to time, each in quotes; each later one is compared with the first"},
      {"--against", &against, "Instead, time the benchmarks at REV and in the working tree, or at OLD..NEW", "REV"},
      {"--benchmark", &benchmarks, "With --against, only this benchmark; may be repeated", "NAME"},
      {"--shared-core", &shared_core,
       "Run the commands at once on one core and compare CPU time; --runs counts trials"},
      {"-w,--warmup", &warmup, "Run each command N times before timing", "N"},
      {"-r,--runs", &runs, "Time each command exactly N times; by default, until the result is settled", "N"},
      {"-m,--min-runs", &min_runs, "Time each command at least N times (default 10)", "N"},
      {"-M,--max-runs", &max_runs, "Time each command at most N times", "N"},
      {"--max-time", &max_seconds, "Stop after this long for each command, settled or not (default 5)", "SECONDS"},
      {"-p,--prepare", &lines.prepare, "A shell command to run before each run; once, or once for each command", "CMD"},
      {"-C,--conclude", &lines.conclude, "Likewise, after each run", "CMD"},
      {"-s,--setup", &lines.setup, "Likewise, once before all runs", "CMD"},
      {"-c,--cleanup", &lines.cleanup, "Likewise, once after all runs", "CMD"},
      {"-i,--ignore-failure", &ignore_failure, "Time a command even if it fails"},
      {"-n,--command-name", &lines.names, "What to call each command in turn", "NAME"},
      {"--reference", &lines.reference, "A command to put first, and so to compare the others with", "CMD"},
      {.names = "-L,--parameter-list",
       .destination = &parameter_lists,
       .help = "Time the commands with each of the values in place of {NAME}",
       .value_name = "NAME A,B,C",
       .values_each_time = 2},
      {.names = "-P,--parameter-scan",
       .destination = &parameter_scans,
       .help = "Likewise, with the numbers from MIN to MAX",
       .value_name = "NAME MIN MAX",
       .values_each_time = 3},
      {"-D,--parameter-step-size", &parameter_step, "The step of --parameter-scan (default 1)", "STEP"},
      {"-S,--shell", &shell, "Run the commands in this shell, whose start is then timed too", "SHELL"},
      {"-N", &no_shell, "Use no shell (the default)"},
      {"--input", &input, "The commands' standard input: null (the default) or a file", "WHERE"},
      {"--output", &output, "Their standard output: null (the default), pipe, inherit or a path", "WHERE"},
      {"--show-output", &show_output, "Show the commands' output and errors"},
      {"-u,--time-unit", &time_unit, "The unit to show times in", "UNIT", {"microsecond", "millisecond", "second"}},
      {"--style",
       &style,
       "Colour and progress; none prints no report",
       "STYLE",
       {"auto", "basic", "full", "nocolor", "color", "none"}},
      {"--json", &json, "Print JSON instead of text"},
      {"--export-json", &export_json, "Also write that JSON, a superset of hyperfine's, to a file", "FILE"},
      {"--export-csv", &export_csv, "Also write a CSV table", "FILE"},
      {"--export-markdown", &export_markdown, "Also write a Markdown table", "FILE"},
  };
}

stopwatch::CommandLines TimeArguments::command_lines() const {
  if (!benchmarks.empty()) throw bad_input("--benchmark needs a revision to compare with; add `--against HEAD`");
  stopwatch::CommandLines complete = lines;
  if (!trailing_command.empty()) complete.commands.push_back(shell_quoted(trailing_command));
  complete.streams = timed_streams(*this);
  complete.at_once = shared_core;
  if (no_shell && shell != "none") throw bad_input("-N means no shell; leave out it or --shell");
  if (shell != "none") complete.shell = split_shell_words(shell == "default" ? "sh" : shell).words;
  for (size_t index = 0; index + 2 <= parameter_lists.size(); index += 2) {
    complete.parameters.push_back({parameter_lists[index], stopwatch::listed_values(parameter_lists[index + 1])});
  }
  for (size_t index = 0; index + 3 <= parameter_scans.size(); index += 3) {
    complete.parameters.push_back(
        {parameter_scans[index],
         stopwatch::scanned_values(parameter_scans[index + 1], parameter_scans[index + 2], parameter_step)});
  }
  return complete;
}

stopwatch::Invocation TimeArguments::benchmark_streams() const {
  for (const auto& [given, what] : {std::pair{!lines.commands.empty() || !trailing_command.empty(), "the command"},
                                    {lines.reference.has_value(), "--reference"},
                                    {!lines.names.empty(), "--command-name"},
                                    {!lines.setup.empty() || !lines.cleanup.empty(), "--setup and --cleanup"},
                                    {!lines.prepare.empty() || !lines.conclude.empty(), "--prepare and --conclude"},
                                    {!parameter_lists.empty() || !parameter_scans.empty(), "the parameters"},
                                    {shell != "none", "--shell"}}) {
    if (!given) continue;
    throw bad_input("--against runs what whittle.toml says; leave out {}, and choose with --benchmark", what);
  }
  return timed_streams(*this);
}

stopwatch::SessionOptions TimeArguments::session_options() const {
  return {.warmup_rounds = checked_run_count(warmup, "--warmup", 0),
          .limits = round_limits(*this),
          .ignore_failure = ignore_failure,
          .shared_core = shared_core};
}

}  // namespace whittle::cli
