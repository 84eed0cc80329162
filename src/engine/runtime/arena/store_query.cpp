#include "engine/runtime/arena/store_query.h"

#include <optional>
#include <span>

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/arena/shared_lock.h"
#include "engine/runtime/system/nanoseconds.h"

namespace whittle::engine {
namespace {

using protocol::StoreQueries;

protocol::StoreAnswer listed_answer(const protocol::WantedCode& code) {
  const protocol::StoreListing& listing = header().store;
  for (const auto& line : std::span(listing.lines).first(std::min<size_t>(listing.size, listing.lines.size()))) {
    if (line.code == code) return {line.shelf, line.piece};
  }
  return {};
}

struct Claim {
  size_t slot;
  uint32_t free_state;  ///< Its phases are added to this.
};

/// If none is free, an answer that nobody has fetched must give way. Its process has probably been killed.
std::optional<Claim> claim_slot(StoreQueries& queries) {
  for (const StoreQueries::Phase phase : {StoreQueries::free, StoreQueries::answered}) {
    for (size_t slot = 0; slot < StoreQueries::count; ++slot) {
      uint32_t state = queries.states[slot];
      const uint32_t next = state - phase + StoreQueries::phases;
      if (state % StoreQueries::phases == phase &&
          queries.states[slot].compare_exchange_strong(state, next + StoreQueries::filling)) {
        return Claim{slot, next};
      }
    }
  }
  return std::nullopt;
}

void await_change(std::atomic<uint32_t>& state, uint32_t asked) {
  constexpr int64_t patience_nanoseconds = 10'000'000'000;
  const int64_t start = real_time(CLOCK_MONOTONIC);
  for (wait_on(state, asked); state == asked; wait_on(state, asked)) {
    if (header().launcher_gone != 0 || !shows_sign_of_life(protocol::launcher_alive_byte) ||
        real_time(CLOCK_MONOTONIC) - start > patience_nanoseconds) {
      header().store_queries.is_stalled = 1;
      return;
    }
  }
}

template <typename Fill>
protocol::StoreAnswer ask(Fill fill) {
  StoreQueries& queries = header().store_queries;
  const std::optional<Claim> claim = queries.is_stalled == 0 ? claim_slot(queries) : std::nullopt;
  if (!claim) return {};

  StoreQueries::Slot& slot = queries.slots[claim->slot];
  fill(slot);
  std::atomic<uint32_t>& state = queries.states[claim->slot];
  state = claim->free_state + StoreQueries::asked;
  ring_doorbell();
  await_change(state, claim->free_state + StoreQueries::asked);

  // The copy is of this query's answer only if the slot was in that state both before and after it.
  uint32_t answered = claim->free_state + StoreQueries::answered;
  if (state != answered) return {};
  const protocol::StoreAnswer answer = slot.answer;
  return state.compare_exchange_strong(answered, claim->free_state) ? answer : protocol::StoreAnswer{};
}

}  // namespace

protocol::StoreAnswer ask_for_stored_code(const StoreQuery& query) {
  if (header().launcher_gone != 0) return {};
  if (const protocol::StoreAnswer listed = listed_answer(query.code); listed.piece.page != 0) return listed;
  return ask([&](StoreQueries::Slot& slot) {
    slot.wants_blocks_of = 0;
    slot.code = query.code;
    slot.address = query.address;
    slot.bias = query.bias;
    slot.path[query.path.copy(slot.path.data(), slot.path.size() - 1)] = '\0';
  });
}

bool ask_for_blocks_of(protocol::PieceExtent piece) {
  return header().launcher_gone == 0 &&
         ask([&](StoreQueries::Slot& slot) { slot.wants_blocks_of = piece.page; }).piece == piece;
}

}  // namespace whittle::engine
