#include "cli/commands.h"

namespace whittle::cli {

[[gnu::weak]] Command run_command();
[[gnu::weak]] Command report_command();
[[gnu::weak]] Command annotate_command();
[[gnu::weak]] Command diff_command();
[[gnu::weak]] Command size_command();
[[gnu::weak]] Command export_command();
[[gnu::weak]] Command check_command();
[[gnu::weak]] Command history_command();
[[gnu::weak]] Command bisect_command();
[[gnu::weak]] Command time_command();
[[gnu::weak]] Command clock_command();
[[gnu::weak]] Command init_command();
[[gnu::weak]] Command store_command();

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (auto* describe :
       {run_command, report_command, annotate_command, diff_command, size_command, export_command, check_command,
        history_command, bisect_command, time_command, clock_command, init_command, store_command}) {
    if (describe != nullptr) commands.push_back(describe());
  }
  commands.push_back(complete_command());
  return commands;
}

}  // namespace whittle::cli
