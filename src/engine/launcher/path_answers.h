#pragma once

#include "engine/launcher/shared_arena.h"

namespace whittle::launcher {

/// Answers the runtime, if any, that has asked for the paths of a file. protocol::PathQuery says when one does.
void answer_path_query(const SharedArena& arena);

}  // namespace whittle::launcher
