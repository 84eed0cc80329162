#pragma once

// The runtime's side of the file that it shares with the launcher. protocol/arena.h describes its contents.

#include <string>

#include "engine/protocol/arena.h"
#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {

/// The two descriptors that the runtime keeps among the program's, and hides. They move when the program wants their
/// numbers, so each table of descriptors has its own pair.
struct OwnDescriptors {
  int arena = -1;
  int runtime = -1;  ///< The runtime's executable, for the next exec.

  [[nodiscard]] bool contains(int descriptor) const {
    return descriptor >= 0 && (descriptor == arena || descriptor == runtime);
  }
};

/// Calls `use` with the arena's descriptor, which cannot move meanwhile.
template <typename Use>
auto with_arena_descriptor(Use use) {
  const LockGuard guard(descriptor_lock);
  return use(reinterpret_cast<const OwnDescriptors*>(Slot<SLOT_OWN_DESCRIPTORS>::get())->arena);
}

/// Maps the header and the run's state, and copies the settings.
void open_arena();

/// Maps part of the arena, at `place` unless that is null.
void* map_arena(uint64_t offset, size_t bytes, void* place = nullptr);
/// The same, where the program must not be able to write. Null if that fails.
const void* view_arena(uint64_t offset, size_t bytes);
void read_arena(uint64_t offset, void* into, size_t bytes);
void write_arena(uint64_t offset, std::string_view bytes);
void discard_arena(uint64_t offset, uint64_t bytes);

/// Announces a space before the fork or exec that makes it, so that the launcher knows to wait for it.
uint32_t reserve_space();
/// For a space that is not this one: the one that an exec ended, or one whose fork or exec failed.
void finish_space(uint32_t number);

}  // namespace whittle::engine
