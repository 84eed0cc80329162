#pragma once

#include <unistd.h>

#include "engine/runtime/arena/arena_file.h"

namespace whittle::engine {

/// Gives the calling thread the slots that the runtime's locks and arena need.
class AsRuntime {
 public:
  explicit AsRuntime(int arena = -1) : own_{arena} {
    static std::atomic<uint32_t> owners = 0;
    set_gs_base(as_word(slots_.base()));
    Slot<SLOT_LOCK_OWNER>::set(++owners);
    Slot<SLOT_OWN_DESCRIPTORS>::set(as_word(&own_));
  }

 private:
  SpareSlots slots_;
  OwnDescriptors own_;
};

/// An arena as the launcher makes it, opened. It lasts as long as the process.
inline int test_arena() {
  static const int arena = [] {
    const int file = memfd_create("arena", 0);
    if (ftruncate(file, protocol::arena_bytes) != 0 ||
        pwrite(file, &protocol::version, sizeof protocol::version, 0) < 0)
      abort();
    const AsRuntime runtime(file);
    open_arena();
    return file;
  }();
  return arena;
}

}  // namespace whittle::engine
