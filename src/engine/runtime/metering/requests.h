#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Serves a request that the program has made through whittle.h or Valgrind's headers. rax points at its words.
void serve_request(Thread& thread);

}  // namespace whittle::engine
