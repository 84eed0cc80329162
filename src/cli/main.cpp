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
  return whittle::cli::parse_and_run(whittle::cli::all_commands(), {argv + 1, argv + argc});
}
