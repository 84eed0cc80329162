#pragma once

namespace whittle::clock {

/// Whether whittle was called through a link of that name.
bool is_called_as_pg_test_timing(const char* program);

/// `main` with that tool's flags, messages and exit codes.
int pg_test_timing_main(int argc, char** argv);

}  // namespace whittle::clock
