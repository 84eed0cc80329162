#pragma once

#include "engine/protocol/cpu_models.h"

namespace whittle::launcher {

protocol::HostCpu examine_host();

}  // namespace whittle::launcher
