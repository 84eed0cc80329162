#include <chrono>
#include <memory>

#include "base/interrupt.h"
#include "cli/commands/commands.h"
#include "cli/project_arguments.h"
#include "cli/time_arguments.h"
#include "output/progress.h"
#include "stopwatch/benchmark_contenders.h"
#include "stopwatch/time_exports.h"
#include "stopwatch/time_text.h"

namespace whittle::cli {
namespace {

using stopwatch::Session;

Session time_with_progress(const std::vector<stopwatch::Contender>& contenders, stopwatch::SessionOptions options,
                           const std::string& style) {
  using namespace std::chrono_literals;
  ProgressLine line;
  std::chrono::steady_clock::time_point last_shown;
  const bool unwanted = style == "basic" || style == "color" || style == "none";
  if (line && !unwanted && !contenders.front().command.shows_output()) {
    options.progress = [&](std::string_view stage, size_t done, size_t expected) {
      // A terminal that draws after every run competes with short commands.
      const auto now = std::chrono::steady_clock::now();
      if (done > 0 && now - last_shown < 100ms) return;
      last_shown = now;
      line.show(done, expected, stage);
    };
  }
  return stopwatch::time_contenders(contenders, options);
}

Terminal styled_terminal(const std::string& style) {
  Terminal terminal = Terminal::of(stdout);
  if (style != "auto") terminal.colour = style == "full" || style == "color";
  return terminal;
}

/// `warnings` are those that were printed before the runs.
void report_sessions(const std::vector<Session>& sessions, std::vector<std::string> warnings,
                     const TimeArguments& arguments) {
  const std::optional<TimeUnit> unit = unit_named(arguments.time_unit);
  std::string text;
  std::vector<std::string> new_warnings;
  for (const Session& session : sessions) {
    text += (text.empty() ? "" : "\n") + stopwatch::time_text(session, styled_terminal(arguments.style), unit);
    new_warnings.insert(new_warnings.end(), session.warnings.begin(), session.warnings.end());
  }
  warnings.insert(warnings.end(), new_warnings.begin(), new_warnings.end());

  std::string exported;
  const auto write_export = [&](const std::string& file, const auto& content) {
    if (file == "-") {
      exported += content();
    } else if (!file.empty()) {
      write_file_atomically(file, content());
    }
  };
  // The files come first: a closed pipe on standard output must not lose them.
  write_export(arguments.export_json, [&] { return stopwatch::time_json(sessions, warnings); });
  write_export(arguments.export_csv, [&] { return stopwatch::time_csv(sessions); });
  write_export(arguments.export_markdown, [&] { return stopwatch::time_markdown(sessions, unit); });
  if (arguments.json) {
    print_text(stdout, stopwatch::time_json(sessions, warnings));
  } else if (!exported.empty()) {
    print_text(stdout, exported);
  } else if (arguments.style != "none") {
    print_text(stdout, text);
  }
  print_warnings(new_warnings);
}

void time_command_lines(const TimeArguments& arguments) {
  const stopwatch::CommandLines lines = arguments.command_lines();
  if (lines.commands.empty()) throw bad_input("nothing to time; try `whittle time 'COMMAND A' 'COMMAND B'`");
  const stopwatch::Lineup lineup = stopwatch::line_up(lines);
  print_warnings(lineup.warnings);
  catch_first_interrupt();
  report_sessions({time_with_progress(lineup.contenders, arguments.session_options(), arguments.style)},
                  lineup.warnings, arguments);
}

void time_benchmarks(const TimeArguments& arguments) {
  const stopwatch::Invocation streams = arguments.benchmark_streams();
  const stopwatch::SessionOptions options = arguments.session_options();
  Config config = read_project_config();
  config.select(arguments.benchmarks);
  const BuiltRevisions revisions(std::move(config), *arguments.against, show_activity());
  print_warnings(revisions.warnings());
  catch_first_interrupt();

  std::vector<Session> sessions;
  try {
    for (const Benchmark& benchmark : revisions.benchmarks()) {
      sessions.push_back(
          time_with_progress(stopwatch::benchmark_contenders(revisions, benchmark, streams), options, arguments.style));
      sessions.back().benchmark = benchmark.name;
      if (interrupted()) break;
    }
  } catch (const Error&) {
    if (sessions.empty()) throw;
    sessions.back().warnings.push_back(fmt::format("no benchmark after {} was timed", sessions.back().benchmark));
    report_sessions(sessions, revisions.warnings(), arguments);
    throw;
  }
  report_sessions(sessions, revisions.warnings(), arguments);
}

int run_time_command(const TimeArguments& arguments) {
  for (const std::string& file : {arguments.export_json, arguments.export_csv, arguments.export_markdown}) {
    if (file == "-" && arguments.json) throw bad_input("--json takes standard output; name a file to export to");
    if (!file.empty() && file != "-") check_writable(file);
  }
  if (arguments.against) {
    time_benchmarks(arguments);
  } else {
    time_command_lines(arguments);
  }
  return interrupted() ? interrupted_status : 0;
}

}  // namespace

Command time_command() {
  const auto arguments = std::make_shared<TimeArguments>();
  return {.name = "time",
          .summary = "Time commands in shuffled rounds, and say whether one is really faster",
          .examples = {"whittle time './old input' './new input'",
                       "whittle time --warmup 3 --prepare 'rm -f out.db' './load out.db'",
                       "whittle time -L level 1,6,9 'gzip -{level} -c big.txt'",
                       "whittle time --shared-core './old input' './new input'", "whittle time --against main"},
          .options = arguments->options(),
          .trailing_command = &arguments->trailing_command,
          .run = [arguments] { return run_time_command(*arguments); }};
}

}  // namespace whittle::cli
