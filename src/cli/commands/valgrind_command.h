#pragma once

#include <span>

#include "cli/command.h"

namespace whittle::cli {

/// Valgrind's syntax is not whittle's, so this only describes the command, for the help, the man page and completions.
Command valgrind_command();

/// The arguments that are meant for Valgrind, if whittle was run as `whittle valgrind` or through a link of that name.
std::optional<std::vector<std::string>> valgrind_arguments(std::span<char* const> words);

/// Returns the exit status, unless the program died of a signal: whittle then dies of the same.
int run_as_valgrind(const std::vector<std::string>& words);

}  // namespace whittle::cli
