#include <fmt/ranges.h>

#include <csignal>
#include <future>
#include <memory>

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/print_report.h"
#include "cli/run_arguments.h"
#include "measure/cachegrind_engine.h"
#include "measure/measure.h"
#include "output/progress.h"
#include "project/config/project_folder.h"
#include "project/run/in_place.h"
#include "project/run/repeats.h"
#include "project/store/profile_destinations.h"
#include "report/profile/profile_json.h"
#include "report/profile/run_summary.h"
#include "report/project/benchmarks_report.h"

namespace whittle::cli {
namespace {

Measurement measure_showing_progress(RunOptions options, uint64_t number, uint64_t runs, bool quiet) {
  const std::string label = runs > 1 ? fmt::format("run {} of {}, ", number, runs) : "";
  ProgressLine progress;
  if (progress && !quiet) {
    options.on_progress = [&, started = std::chrono::steady_clock::now()](Count instructions) {
      const auto seconds = (std::chrono::steady_clock::now() - started) / std::chrono::seconds(1);
      if (seconds == 0) return;
      progress.show(fmt::format("whittle: {}{} instructions, {} s", label, with_commas(instructions), seconds));
    };
  }
  return measure(options);
}

int run_program(const RunArguments& arguments) {
  if (!arguments.benchmarks.empty()) {
    throw bad_input("'{}' stands before `--`; put the whole command after it", arguments.benchmarks.front());
  }
  const RunOptions options = arguments.laid_over({});
  if (resolve_engine(options.engine) == Engine::cachegrind) {
    refuse_what_cachegrind_does_in_part(options);
    // Cachegrind still writes its counts after Ctrl-C, so we must be there to read them.
    for (const int signal : {SIGINT, SIGQUIT}) outlive_signal(signal);
  }

  ProfileDestinations destinations(arguments.output);
  // The process ends with this command, which is quicker than freeing a profile piece by piece.
  const RepeatedMeasurement& runs =
      *new RepeatedMeasurement(repeat_command(options, [&](const RunOptions& seeded, uint64_t number, uint64_t count) {
        return measure_showing_progress(seeded, number, count, arguments.quiet);
      }));
  const Profile& profile = runs.last.profile;
  // The JSON is worked out while the profile is being compressed and written. The summary is too quick to repay a
  // thread.
  auto rolling_up = std::async(arguments.json ? std::launch::async | std::launch::deferred : std::launch::deferred,
                               [&] { return roll_up_with_frequencies(profile); });
  destinations.save(runs.last);

  if (arguments.json) {
    print_text(stderr, json_report(profile.warnings, [&](JsonWriter& json) {
                 write_report_fields(json, profile, rolling_up.get());
                 if (runs.variation) write_variation_field(json, *runs.variation);
                 if (runs.seeds) write_seeds_field(json, *runs.seeds);
               }));
    if (std::ferror(stderr) != 0) throw could_not_measure("cannot write the JSON to standard error: {}", errno_text());
  } else if (!arguments.quiet) {
    print_text(stderr,
               run_summary(profile, runs.variation, runs.seeds, destinations.name_to_give(), Terminal::of(stderr)));
    print_warnings(profile.warnings);
  } else if (!profile.complete && (!options.region_functions.empty() || options.settings.follows_timer())) {
    print_warnings(profile.warnings);  // Nothing else would show that a part of the region or suite may be missing.
  }
  return profile.exit_status;
}

/// Names that are no benchmarks may be a command that lacks its `--`.
void select_benchmarks(Config& config, const std::vector<std::string>& names) {
  try {
    config.select(names);
  } catch (const Error& error) {
    if (names.empty() || (names.front().find('/') == std::string::npos && !find_program(names.front()))) throw;
    throw bad_input("{}\nTo count that program: whittle run -- {}", error.what(), shell_quoted(names));
  }
}

Config chosen_config(const RunArguments& arguments) {
  if (!find_project_folder()) {
    throw bad_input(
        "name the command after `--`, as in `whittle run -- ./app input.txt`, or start a whittle.toml with `whittle "
        "init`");
  }
  Config config = read_project_config();
  select_benchmarks(config, arguments.benchmarks);
  if (arguments.output && config.benchmarks.size() > 1) throw bad_input("-o holds one profile; name one benchmark");
  for (Benchmark& benchmark : config.benchmarks) benchmark.run = arguments.laid_over(benchmark.run);
  return config;
}

InPlaceResults run_showing_progress(const Config& config, const RunArguments& arguments) {
  InPlaceOptions options{.output = arguments.output, .build_output = arguments.quiet ? captured_stream : STDERR_FILENO};
  ProgressLine progress;
  if (progress && !arguments.quiet) {
    options.on_progress = [&](const std::string& benchmark, Count instructions) {
      progress.show(fmt::format("whittle: {}, {} instructions", benchmark, with_commas(instructions)));
    };
  }
  return run_in_place(config, options);
}

int run_benchmarks(const RunArguments& arguments) {
  const InPlaceResults results = run_showing_progress(chosen_config(arguments), arguments);
  if (arguments.json || !arguments.quiet) {
    print_report(
        arguments.json, results.warnings, [&] { return benchmarks_text(results.benchmarks, Terminal::of(stdout)); },
        [&](JsonWriter& json) { write_benchmarks_fields(json, results.benchmarks); });
  }
  if (!results.failures.empty()) throw could_not_measure("{}", fmt::join(results.failures, "\n"));
  return 0;
}

}  // namespace

Command run_command() {
  const auto arguments = std::make_shared<RunArguments>();
  const auto has_command = [arguments] { return !arguments->command.empty(); };
  return {
      .name = "run",
      .summary = "Count the instructions of a command, or of the benchmarks in whittle.toml",
      .examples = {"whittle run -- ./app input.txt", "whittle run --hermetic --repeat 3 -- python3 script.py",
                   "whittle run --calls -o before.whittle -- ./app", "whittle run parse"},
      .options = arguments->describe(),
      .trailing_command = &arguments->command,
      .run = [=] { return has_command() ? run_program(*arguments) : run_benchmarks(*arguments); },
      // As in `env`, a status below 125 is always the program's own.
      .bad_input_status = [=] { return has_command() ? ExitStatus::could_not_measure : ExitStatus::bad_input; },
  };
}

}  // namespace whittle::cli
