#include "engine/runtime/arena/function_query.h"

#include <span>

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/arena/await_answer.h"
#include "engine/runtime/arena/run_state.h"

namespace whittle::engine {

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
