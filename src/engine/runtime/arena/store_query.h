#pragma once

#include <string>

#include "engine/protocol/store.h"

namespace whittle::engine {

struct StoreQuery {
  std::string path;
  protocol::WantedCode code;
  Address address;
  LoadBias bias;

  bool operator==(const StoreQuery&) const = default;
};

/// This may wait, so no lock may be held. The runtime can always translate by itself, so it gives up on a launcher that
/// does not answer.
protocol::StoreAnswer ask_for_stored_code(const StoreQuery& query);
/// Has a piece's BlockRecords put after the runtime's part of it, in the same way. Returns whether they are there.
bool ask_for_blocks_of(protocol::PieceExtent piece);

}  // namespace whittle::engine
