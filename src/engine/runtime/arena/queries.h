#pragma once

// What the runtime asks the launcher. Each of these may wait, so no lock may be held.

#include <string>
#include <vector>

#include "engine/protocol/arena.h"

namespace whittle::engine {

/// Where the functions of an ELF file start. There are none if the launcher has gone.
std::vector<protocol::FunctionStart> ask_for_functions(std::string_view path, uint64_t inode);

struct StoreQuery {
  std::string path;
  protocol::WantedCode code;
  Address address;
  LoadBias bias;

  bool operator==(const StoreQuery&) const = default;
};

/// The runtime can always translate by itself, so this gives up on a launcher that does not answer.
protocol::StoreAnswer ask_for_stored_code(const StoreQuery& wanted);

}  // namespace whittle::engine
