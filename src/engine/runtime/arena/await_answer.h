#pragma once

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/arena/shared_lock.h"

namespace whittle::engine {

/// Waits until the launcher has answered the last query of this kind. False if no answer will come.
template <typename Query>
bool await_answer(Query& query) {
  for (;;) {
    const uint32_t answered = query.answered;
    if (answered == query.asked) return true;
    if (header().launcher_gone != 0 || !shows_sign_of_life(protocol::launcher_alive_byte)) return false;
    wait_on(query.answered, answered);
  }
}

}  // namespace whittle::engine
