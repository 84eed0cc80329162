#pragma once

// Valgrind's messages, each line of which starts with "==PID== ".

#include "profile/cost_table.h"
#include "valgrind/arguments.h"

namespace whittle::valgrind {

/// What `--version` prints: the release whose options and defaults whittle has, and a mark that this is not it.
constexpr std::string_view version_text = "valgrind-3.19.0.whittle";

std::string opening_lines(const Arguments& arguments, int64_t pid, int64_t parent_pid, const std::string& command);

/// `totals` are in the columns of `event_names`.
std::string summary_lines(const Arguments& arguments, int64_t pid, const Costs& totals);

std::string signal_lines(int64_t pid, int signal);

}  // namespace whittle::valgrind
