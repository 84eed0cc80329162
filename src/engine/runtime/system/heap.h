#pragma once

// After a fork, the first write to each page of the heap copies that page. The chunks that the parent has freed, and
// those that the child frees, are scattered over many pages. So the child's heap starts a new generation, which reuses
// only its own chunks.

#include <cstdint>

namespace whittle::engine {

/// Each generation may waste all the chunks of the earlier ones, so a long line of descendants stays in the last.
constexpr uint8_t heap_generations = 4;

inline constinit uint8_t heap_generation = 0;

/// For the child of a fork.
inline void start_heap_generation() {
  if (heap_generation + 1 < heap_generations) ++heap_generation;
}

}  // namespace whittle::engine
