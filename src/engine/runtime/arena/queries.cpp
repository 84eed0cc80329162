#include "engine/runtime/arena/queries.h"

#include <climits>
#include <span>

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/arena/run_state.h"

namespace whittle::engine {
namespace {

using protocol::Query;

/// In waits of half a second.
constexpr int endless_patience = INT_MAX;
constexpr int patience_for_stored_code = 20;

/// False if no answer has come.
bool await_answer(Query& query, int patience) {
  for (;; --patience) {
    const uint32_t answered = query.answered;
    if (answered == query.asked) return true;
    if (patience == 0 || header().launcher_gone != 0 || !shows_sign_of_life(protocol::launcher_alive_byte))
      return false;
    wait_on(query.answered, answered);
  }
}

bool ask(Query& query, Query::Kind kind, std::string_view path, int patience) {
  query.kind = kind;
  query.path[path.copy(query.path.data(), query.path.size() - 1)] = '\0';
  ++query.asked;
  ring_doorbell();
  return await_answer(query, patience);
}

protocol::StoreAnswer listed_answer(const protocol::WantedCode& code) {
  const protocol::StoreListing& listing = header().store;
  for (const auto& line : std::span(listing.lines).first(std::min<size_t>(listing.size, listing.lines.size()))) {
    if (line.code == code) return {line.shelf, line.piece};
  }
  return {};
}

}  // namespace

std::vector<protocol::FunctionStart> ask_for_functions(std::string_view path, uint64_t inode) {
  Query& query = header().query;
  const SharedLockGuard guard(run_state->query_lock);
  // The last to ask may have been killed while the launcher was still at work on its query.
  if (!await_answer(query, endless_patience)) return {};
  query.code.file.inode = inode;
  if (!ask(query, Query::functions, path, endless_patience)) return {};

  std::vector<protocol::FunctionStart> starts(query.answer_count);
  read_arena(query.answer_offset, starts.data(), std::span(starts).size_bytes());
  return starts;
}

protocol::StoreAnswer ask_for_stored_code(const StoreQuery& wanted) {
  if (header().launcher_gone != 0) return {};
  if (const protocol::StoreAnswer listed = listed_answer(wanted.code); listed.piece.page != 0) return listed;
  Query& query = header().query;
  const SharedLockGuard guard(run_state->query_lock);
  // Another has given up already, or was killed.
  if (query.answered != query.asked) return {};
  query.code = wanted.code;
  query.address = wanted.address;
  query.bias = wanted.bias;
  return ask(query, Query::stored_code, wanted.path, patience_for_stored_code) ? query.stored : protocol::StoreAnswer{};
}

}  // namespace whittle::engine
