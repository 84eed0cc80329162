#pragma once

#include "engine/runtime/tasks/space.h"

namespace whittle::engine {

/// Gives the program a vDSO of our own. The kernel's differs between releases, and loops while the clock is updated.
void map_vdso(Space& space);

}  // namespace whittle::engine
