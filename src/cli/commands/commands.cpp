#include "cli/commands/commands.h"

#include "cli/commands/valgrind_command.h"

namespace whittle::cli {

std::vector<Command> all_commands() {
  return {run_command(),    report_command(),  annotate_command(), advise_command(),   diff_command(),
          size_command(),   export_command(),  growth_command(),   check_command(),    history_command(),
          bisect_command(), time_command(),    clock_command(),    valgrind_command(), init_command(),
          store_command(),  complete_command()};
}

}  // namespace whittle::cli
