#pragma once

#include "engine/protocol/optimisations.h"
#include "engine/protocol/settings.h"

namespace whittle::engine {

/// A copy, made at the start, of the settings in the arena. The program could overwrite those by mistake.
inline constinit protocol::Settings run_settings;

inline const protocol::Settings& settings() { return run_settings; }

}  // namespace whittle::engine
