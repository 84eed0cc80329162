#include "engine/runtime/arena/function_query.h"

#include <span>

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/arena/run_state.h"

namespace whittle::engine {
namespace {

/// False if no answer will come.
bool await_answer(protocol::FunctionQuery& query) {
  for (;;) {
    const uint32_t answered = query.answered;
    if (answered == query.asked) return true;
    if (header().launcher_gone != 0 || !shows_sign_of_life(protocol::launcher_alive_byte)) return false;
    wait_on(query.answered, answered);
  }
}

}  // namespace

std::vector<protocol::FunctionStart> ask_for_functions(std::string_view path, uint64_t inode) {
  protocol::FunctionQuery& query = header().query;
  const SharedLockGuard guard(run_state->query_lock);
  // The last to ask may have been killed while the launcher was still at work on its query.
  if (!await_answer(query)) return {};
  const size_t length = path.copy(query.path.data(), query.path.size() - 1);
  query.path[length] = '\0';
  query.inode = inode;
  ++query.asked;
  ring_doorbell();
  if (!await_answer(query)) return {};

  std::vector<protocol::FunctionStart> starts(query.answer_count);
  read_arena(query.answer_offset, starts.data(), std::span(starts).size_bytes());
  return starts;
}

}  // namespace whittle::engine
