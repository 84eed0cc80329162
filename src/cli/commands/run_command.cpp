#include <unistd.h>

#include <csignal>
#include <future>
#include <memory>

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/process_setup.h"
#include "cli/run_arguments.h"
#include "cli/run_benchmarks.h"
#include "measure/cachegrind_engine.h"
#include "measure/measure.h"
#include "output/progress.h"
#include "profile/profile_file.h"
#include "project/store/recent_runs.h"
#include "report/profile/profile_json.h"
#include "report/profile/run_summary.h"

namespace whittle::cli {
namespace {

/// Where the profile goes. Checked on construction, before a long run rather than after it.
class ProfileDestinations {
 public:
  explicit ProfileDestinations(const std::optional<std::string>& output) : output_(output) {
    if (output_) check_writable(*output_);
    remember([&] { recent_.prepare(); });
  }

  void save(const Measurement& measurement) {
    const std::string encoded = encode_profile(measurement.profile, measurement.compressed_texts);
    remember([&] { recent_.add(measurement.profile, encoded); });
    try {
      if (output_) write_file_atomically(*output_, encoded);
    } catch (const Error& error) {
      if (!remembered_) throw;
      throw could_not_measure("{}. The profile is kept in {}", error.what(), recent_.last().string());
    }
  }

  /// The file that later commands have to be given, because it is not the last run.
  [[nodiscard]] std::optional<Path> name_to_give() const { return remembered_ ? std::nullopt : output_; }

 private:
  /// With an output file, a folder that cannot hold `.whittle` is no failure.
  void remember(const auto& step) {
    try {
      if (remembered_) step();
    } catch (const Error&) {
      if (!output_) throw;
      remembered_ = false;
    }
  }

  std::optional<Path> output_;
  RecentRuns recent_;
  bool remembered_ = true;
};

Measurement measure_showing_progress(RunOptions options, std::string_view label, bool quiet) {
  ProgressLine progress;
  if (progress && !quiet) {
    options.on_progress = [&, started = std::chrono::steady_clock::now()](Count instructions) {
      const auto seconds = (std::chrono::steady_clock::now() - started) / std::chrono::seconds(1);
      if (seconds > 0)
        progress.show(fmt::format("whittle: {}{} instructions, {} s", label, with_commas(instructions), seconds));
    };
  }
  return measure(options);
}

struct Runs {
  Measurement last;
  std::optional<Variation> variation;
};

Runs run_repeatedly(const RunOptions& options, int64_t times, bool quiet) {
  if (times == 1) return {measure_showing_progress(options, "", quiet)};
  const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);  // Fails, harmlessly, for a pipe.
  VariationTally tally;
  std::optional<int> first_status;
  for (int64_t run = 1;; ++run) {
    Measurement measurement = measure_showing_progress(options, fmt::format("run {} of {}, ", run, times), quiet);
    Profile& profile = measurement.profile;
    if (profile.signal != 0 || profile.exit_status != first_status.value_or(profile.exit_status)) {
      profile.warnings.push_back(fmt::format("run {} of {} ended with status {}, so the runs were not compared", run,
                                             times, profile.exit_status));
      return {std::move(measurement)};
    }
    first_status = profile.exit_status;
    tally.add(profile);
    if (run == times) return {std::move(measurement), tally.result()};
    if (input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
  }
}

int run_program(const RunArguments& arguments) {
  if (!arguments.benchmarks.empty()) {
    throw bad_input("'{}' stands before `--`; put the whole command after it", arguments.benchmarks.front());
  }
  const RunOptions options = arguments.laid_over({});
  if (resolve_engine(options.engine) == Engine::cachegrind) {
    refuse_what_cachegrind_does_in_part(options);
    for (const int signal : {SIGINT, SIGQUIT}) outlive_signal(signal);  // Cachegrind writes its counts after them.
  }

  ProfileDestinations destinations(arguments.output);
  reserve_heap();
  const Runs runs = run_repeatedly(options, static_cast<int64_t>(options.repeat), arguments.quiet);
  const Profile& profile = runs.last.profile;
  const bool summarised = arguments.json || !arguments.quiet;
  auto rolling_up = std::async(summarised ? std::launch::async | std::launch::deferred : std::launch::deferred,
                               [&] { return roll_up(profile); });
  destinations.save(runs.last);

  if (arguments.json) {
    print_text(stderr, json_report(profile.warnings, [&](JsonWriter& json) {
                 write_report_fields(json, profile, rolling_up.get());
                 if (runs.variation) write_variation_field(json, *runs.variation);
               }));
  } else if (summarised) {
    print_text(stderr, run_summary(profile, rolling_up.get(), runs.variation, destinations.name_to_give(),
                                   Terminal::of(stderr)));
    print_warnings(profile.warnings);
  }
  return profile.exit_status;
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
