#include "clock/pg_test_timing.h"

#include <getopt.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "clock/pg_timing_run.h"
#include "output/terminal.h"

namespace whittle::clock {
namespace {

constexpr std::string_view pg_help_hint = "Try \"pg_test_timing --help\" for more information.";

Error invalid_pg_argument(std::string_view option) {
  return bad_input("invalid argument for option {}\n{}", option, pg_help_hint);
}

double pg_duration(const char* text) {
  char* end = nullptr;
  const unsigned long seconds = std::strtoul(text, &end, 10);
  if (end == text || *end != '\0' || seconds > UINT_MAX) throw invalid_pg_argument("--duration");
  if (seconds == 0) throw bad_input("--duration must be in range 1..{}", UINT_MAX);
  return static_cast<double>(seconds);
}

double pg_cutoff(const char* text) {
  char* end = nullptr;
  const double percent = std::strtod(text, &end);
  if (end == text || *end != '\0') throw invalid_pg_argument("--cutoff");
  if (!(percent >= 0 && percent <= 100)) throw bad_input("--cutoff must be in range 0..100");
  return percent;
}

/// Returns nothing if getopt has printed a complaint. This uses getopt, as the original does, because scripts may rely
/// on its abbreviations, such as `--dur=1`, and on its messages.
std::optional<PgTimingRun> parse_pg_arguments(int argc, char** argv) {
  constexpr std::array<option, 3> options = {
      {{"duration", required_argument, nullptr, 'd'}, {"cutoff", required_argument, nullptr, 'c'}, {}}};
  PgTimingRun run{.strict = true};
  while (true) {
    const int letter = getopt_long(argc, argv, "d:c:", options.data(), nullptr);
    if (letter == -1) break;
    if (letter == 'd') {
      run.seconds = pg_duration(optarg);
    } else if (letter == 'c') {
      run.cutoff_percent = pg_cutoff(optarg);
      run.layout = PgLayout::pg19;  // Only version 19 has this flag, so the caller expects its layout.
    } else {
      return std::nullopt;
    }
  }
  if (optind < argc) {
    throw bad_input("too many command-line arguments (first is \"{}\")\n{}", printable(argv[optind]), pg_help_hint);
  }
  return run;
}

int run_as_pg_test_timing(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "--help" || first == "-?") {
    print_text(stdout, "Usage: pg_test_timing [-d DURATION] [-c CUTOFF]\n");
    return EXIT_SUCCESS;
  }
  if (first == "--version" || first == "-V") {
    print_text(stdout, "pg_test_timing (whittle) " WHITTLE_VERSION "\n");
    return EXIT_SUCCESS;
  }
  if (const std::optional<PgTimingRun> run = parse_pg_arguments(argc, argv)) return run_in_pg_layout(*run);
  std::fputs(fmt::format("{}\n", pg_help_hint).c_str(), stderr);
  return EXIT_FAILURE;
}

}  // namespace

bool is_called_as_pg_test_timing(const char* program) { return Path(program).filename() == "pg_test_timing"; }

int pg_test_timing_main(int argc, char** argv) {
  try {
    const int status = run_as_pg_test_timing(argc, argv);
    flush_standard_output();
    return status;
  } catch (const Error& error) {
    std::fprintf(stderr, "pg_test_timing: %s\n", error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace whittle::clock
