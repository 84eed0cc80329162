#include <algorithm>
#include <csignal>

#include "base/interrupt.h"
#include "cli/commands/commands.h"
#include "cli/commands/valgrind_command.h"
#include "cli/parser.h"
#include "cli/process_setup.h"
#include "clock/pg_test_timing.h"

int main(int argc, char** argv) {
  whittle::cli::occupy_closed_streams();
  whittle::outlive_signal(SIGXFSZ);  // A write past `ulimit -f` then fails as on a full disk.
  if (whittle::clock::is_called_as_pg_test_timing(argv[0])) return whittle::clock::pg_test_timing_main(argc, argv);
  if (const auto words = whittle::cli::valgrind_arguments({argv, argv + argc})) {
    return whittle::cli::run_as_valgrind(*words);
  }
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (std::ranges::count(arguments, "--") == 0 || arguments.front() != "run") {
    return whittle::cli::parse_and_run(whittle::cli::all_commands(), std::move(arguments));
  }
  // A short run would notice the parser's page faults, and the time that it takes to describe the other commands.
  whittle::cli::reserve_heap();
  std::vector<whittle::cli::Command> only_run;
  only_run.push_back(whittle::cli::run_command());
  return whittle::cli::parse_and_run(only_run, std::move(arguments));
}
