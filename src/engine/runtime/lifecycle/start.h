#pragma once

#include <string>
#include <vector>

#include "engine/protocol/handover.h"

namespace whittle::engine {

/// Sets up this runtime and loads the program. The calling thread is then ready for `whittle_run_program`.
void start_program(const protocol::Handover& handover, const std::string& path, std::vector<std::string> arguments,
                   const std::vector<std::string>& environment);

}  // namespace whittle::engine
