#pragma once

#include <vector>

#include "cli/command.h"

namespace whittle::cli {

// Each is defined in NAME_command.cpp.
Command run_command();
Command report_command();
Command annotate_command();
Command advise_command();
Command diff_command();
Command size_command();
Command export_command();
Command growth_command();
Command check_command();
Command history_command();
Command bisect_command();
Command time_command();
Command clock_command();
Command init_command();
Command store_command();
Command complete_command();

/// Every command, in the order that `--help` lists them.
std::vector<Command> all_commands();

}  // namespace whittle::cli
