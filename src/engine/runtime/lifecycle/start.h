#pragma once

#include <string>
#include <vector>

#include "engine/protocol/handover.h"

namespace whittle::engine {

/// Sets up this runtime and loads the program. The calling thread is then ready for `whittle_run_program`.
/// `more_features` is the kernel's AT_HWCAP2.
void start_program(const protocol::Handover& handover, const std::string& path, std::vector<std::string> arguments,
                   const std::vector<std::string>& environment, uint64_t more_features);

}  // namespace whittle::engine
