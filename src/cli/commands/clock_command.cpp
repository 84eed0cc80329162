#include <algorithm>
#include <memory>

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/version.h"
#include "clock/clock_report.h"
#include "clock/pg_timing_run.h"
#include "output/progress.h"

namespace whittle::cli {
namespace {

struct ClockArguments {
  double seconds = clock::default_clock_seconds;
  double cutoff_percent = clock::default_cutoff_percent;
  std::vector<std::string> histograms;
  std::string format;
  bool json = false;
  bool version = false;
};

void check_histogram_names(const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::vector<std::string> known = clock::machine_clock_names();
  known.insert(known.begin(), "all");
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) {
      throw bad_input("there is no clock `{}`; --histogram takes one of: {}", name, shell_quoted(known));
    }
  }
}

void check_clock_arguments(const ClockArguments& arguments) {
  constexpr double longest_seconds = 4'294'967'295;  // The limit of pg_test_timing. In ns it fits 63 bits.
  if (!(arguments.seconds > 0 && arguments.seconds <= longest_seconds)) {
    throw bad_input("--duration must be above 0 and at most {} seconds", longest_seconds);
  }
  if (!(arguments.cutoff_percent >= 0 && arguments.cutoff_percent <= 100)) {
    throw bad_input("--cutoff must be a percentage from 0 to 100");
  }
  if (!arguments.format.empty() && (arguments.json || !arguments.histograms.empty())) {
    throw bad_input("--format {} fixes the layout; leave out --json and --histogram", arguments.format);
  }
  check_histogram_names(arguments.histograms);
}

clock::ClockCheck check_with_progress(double seconds) {
  ProgressLine line;
  return clock::check_machine_clocks(
      seconds, [&](size_t done, size_t total, const std::string& name) { line.show(done, total, name); });
}

int run_clock_command(const ClockArguments& arguments) {
  if (arguments.version) {
    print_text(stdout, version_text() + "\n");
    return 0;
  }
  check_clock_arguments(arguments);
  if (!arguments.format.empty()) {
    const clock::PgLayout layout = arguments.format == "pg15" ? clock::PgLayout::pg15 : clock::PgLayout::pg19;
    return clock::run_in_pg_layout({layout, arguments.seconds, arguments.cutoff_percent});
  }

  catch_first_interrupt();
  const clock::ClockCheck check = check_with_progress(arguments.seconds);
  const clock::ClockJudgement judgement = clock::judge_clocks(check);
  clock::ClockTextOptions options{arguments.histograms, arguments.cutoff_percent};
  if (options.histograms.empty()) options.histograms = {check.clocks.front().clock.name};
  print_text(stdout, arguments.json ? clock::clock_json(check, judgement, arguments.cutoff_percent)
                                    : clock::clock_text(check, judgement, options, Terminal::of(stdout)));
  print_warnings(judgement.warnings);
  if (judgement.time_went_backwards()) return static_cast<int>(ExitStatus::check_failed);
  return check.interrupted ? interrupted_status : 0;
}

}  // namespace

Command clock_command() {
  const auto arguments = std::make_shared<ClockArguments>();
  return {.name = "clock",
          .summary = "Test this machine's clocks: cost, step, order and drift",
          .examples = {"whittle clock", "whittle clock -d 30 --histogram all", "whittle clock --format pg15"},
          .options =
              {{"-d,--duration", &arguments->seconds, "The length of the whole run (default 3)", "SECONDS"},
               {"-c,--cutoff", &arguments->cutoff_percent,
                "List differences until they make up this share (default 99.99)", "PERCENT"},
               {"--histogram", &arguments->histograms,
                "Show this clock's histogram in full, or all (default monotonic)", "CLOCK"},
               {"--format", &arguments->format, "Print the layout of that pg_test_timing", "LAYOUT", {"pg15", "pg19"}},
               {"--json", &arguments->json, "Print JSON instead of text"},
               {"-V,--version", &arguments->version, "Print the version and exit"}},
          .run = [arguments] { return run_clock_command(*arguments); }};
}

}  // namespace whittle::cli
