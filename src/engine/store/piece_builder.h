#pragma once

#include "base/files.h"
#include "engine/store/lessons.h"
#include "engine/translate/stored_code.h"

namespace whittle::engine {

/// Any placement gives the same piece, as long as its parts lie apart. In this one, they do.
constexpr Placement drawing_board(Address program) {
  return {.program = program,
          .hot_code = CacheAddress{0x5000'0000},
          .cold_code = CacheAddress{0x6000'0000},
          .first_counter = 0,
          .glue = {.enter_runtime = CacheAddress{0x7000'0010},
                   .code_changed = CacheAddress{0x7000'0020},
                   .stack_switched = CacheAddress{0x7000'0030},
                   .missed_landing = {CacheAddress{0x7000'0040}, CacheAddress{0x7000'0050}, CacheAddress{0x7000'0060}},
                   .missed_data = CacheAddress{0x7000'0070},
                   .missed_code = CacheAddress{0x7000'0080},
                   .call_event = CacheAddress{0x7000'0090},
                   .landing_tables = CacheAddress{0x7100'0000},
                   .vector_state_masks = CacheAddress{0x7000'0100},
                   .near_counters = CacheAddress{0x7800'0000}}};
}

struct PieceOrder {
  const Flavour& flavour;
  Placement placement;
  std::span<const uint8_t> code;  ///< All of the mapping, which must be near.
  std::span<const Hook> hooks;
  const Lessons& lessons;
};

/// Translates what the lessons say will run, as far as a piece has room, and links it. The sink gets the piece's header
/// first, and then all its other bytes.
void build_piece(const PieceOrder& order, const TextSink& sink);

}  // namespace whittle::engine
