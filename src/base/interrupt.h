#pragma once

namespace whittle {

/// What a shell reports for a command that Ctrl-C ended.
constexpr int interrupted_status = 130;

/// From now on the first Ctrl-C only sets `interrupted`, so that a measurement can end with what it has.
/// The second one ends the process as usual.
void catch_first_interrupt();

bool interrupted();

/// Keeps `signal` from ending this process, while the programs that it starts get it as they would have.
void outlive_signal(int signal);

}  // namespace whittle
