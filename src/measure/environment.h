#pragma once

#include <string>
#include <vector>

#include "base/environment.h"
#include "measure/run_options.h"

namespace whittle {

/// What an engine needs in order to start the command.
struct PreparedCommand {
  Path executable;  ///< Absolute, or relative to the run's directory as the user gave it.
  Environment environment;
};

/// Finds the command, in a PATH given among the options' variables or else in the caller's, and makes its environment.
/// Throws `not_found` or `cannot_execute`.
PreparedCommand prepare_command(const RunOptions& options);

/// A short hash, which is the same for the same variables in any order.
std::string environment_hash(Environment environment);

}  // namespace whittle
