#pragma once

#include <string>
#include <vector>

#include "measure/run_options.h"

namespace whittle {

struct Launch {
  Path executable;  ///< Absolute, or relative to the run's directory as the user gave it.
  std::vector<std::string> environment;
};

/// Finds the command, in a PATH given among the options' variables or else in the caller's, and makes its environment.
/// Throws `not_found` or `cannot_execute`.
Launch prepare_launch(const RunOptions& options);

/// The same for the same variables in any order.
std::string environment_hash(std::vector<std::string> environment);

}  // namespace whittle
