#pragma once

// How a runtime is started, by the launcher or by the runtime before an exec:
//
//   whittle-runtime ARENA SPACE STATE_BYTES PATH ARGUMENT...
//
// Its environment is the program's. The runtime has no loader and no C library, so no variable means anything to it.

#include <cstdint>
#include <string>
#include <vector>

namespace whittle::protocol {

struct Handover {
  /// The arena's descriptor. The first runtime finds its own executable at the next one.
  int arena = -1;
  uint32_t space = 0;
  /// How much the runtime before the exec has left at the space's `exec_state_offset`.
  uint64_t state_bytes = 0;

  [[nodiscard]] bool is_first() const { return state_bytes == 0; }

  /// What comes before the program's own arguments.
  [[nodiscard]] std::vector<std::string> arguments(const std::string& path) const {
    return {"whittle-runtime", std::to_string(arena), std::to_string(space), std::to_string(state_bytes), path};
  }
};

}  // namespace whittle::protocol
