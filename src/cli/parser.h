#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace whittle::cli {

/// Parses `arguments` (without the program's name), runs the command that they name and returns its exit status.
/// Every error is reported here.
int parse_and_run(const std::vector<Command>& commands, std::vector<std::string> arguments);

}  // namespace whittle::cli
