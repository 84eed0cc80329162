#include <fcntl.h>

#include <csignal>

#include "base/process.h"
#include "cli/commands/commands.h"
#include "cli/parser.h"
#include "clock/pg_test_timing.h"

namespace {

/// Or one of our own files would take a closed stream's number, and be written to. The stand-ins refuse every use.
void occupy_closed_streams() {
  for (int stream = 0; stream < 3; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
  }
}

}  // namespace

int main(int argc, char** argv) {
  occupy_closed_streams();
  whittle::outlive_signal(SIGXFSZ);  // A write past `ulimit -f` then fails as on a full disk.
  if (whittle::cli::is_called_as_pg_test_timing(argv[0])) return whittle::cli::pg_test_timing_main(argc, argv);
  return whittle::cli::parse_and_run(whittle::cli::all_commands(), {argv + 1, argv + argc});
}
