#include "engine/runtime/syscalls/memory_calls.h"

#include <sys/shm.h>

#include "engine/runtime/metering/clearing.h"

namespace whittle::engine {
namespace {

/// The program's memory, locked, and held to the limits of the process that calls.
class LimitedMemory {
 public:
  explicit LimitedMemory(const Call& call) {
    const ProcessLimits& limits = call.process().limits;
    space_->memory.limit_to({.mapped = limits.soft(RLIMIT_AS), .data = limits.soft(RLIMIT_DATA)});
  }
  Memory* operator->() const { return &space_->memory; }

 private:
  LockedSpace space_;
};

bool discards_content(int advice) {
  constexpr int dontneed_locked = 24;
  constexpr int guard_install = 102;
  return advice == MADV_DONTNEED || advice == dontneed_locked || advice == guard_install;
}

}  // namespace

long map_memory(Call& call) {
  const bool replaces = (call[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED;
  make_way(call.thread, call.address(0), call[1], replaces);
  if ((call[3] & MAP_32BIT) != 0) {
    const auto place = LockedSpace()->memory.low_place_under_cache(call.address(0), call[1], call.integer(3));
    if (place) make_way(call.thread, place->begin, place->size(), false);
  }
  const FilePaths paths =
      Memory::may_be_image(call.integer(2), call.integer(3)) ? paths_of(call.integer(4)) : FilePaths{};
  return LimitedMemory(call)->mmap(call.address(0), call[1], call.integer(2), call.integer(3), call.integer(4), call[5],
                                   paths);
}

long unmap_memory(Call& call) { return LockedSpace()->memory.munmap(call.address(0), call[1]); }

long protect_memory(Call& call) {
  return LimitedMemory(call)->pkey_mprotect(call.address(0), call[1], call.integer(2), std::nullopt);
}

long protect_memory_with_key(Call& call) {
  return LimitedMemory(call)->pkey_mprotect(call.address(0), call[1], call.integer(2), call.integer(3));
}

long remap_memory(Call& call) {
  if ((call[3] & MREMAP_FIXED) != 0) make_way(call.thread, call.address(4), call[2], true);
  return LimitedMemory(call)->mremap(call.address(0), call[1], call[2], call.integer(3), call.address(4));
}

long set_break(Call& call) {
  const Address end = LockedSpace()->memory.heap_end();
  if (call.address(0) > end) make_way(call.thread, end, call.address(0) - end, false);
  return LimitedMemory(call)->brk(call.address(0));
}

long attach_shared_memory(Call& call) {
  if (shmid_ds memory{}; call[1] != 0 && kernel(SYS_shmctl, call[0], IPC_STAT, &memory) == 0) {
    make_way(call.thread, call.address(1), memory.shm_segsz, (call[2] & SHM_REMAP) != 0);
  }
  return LimitedMemory(call)->shmat(call.integer(0), call.address(1), call.integer(2));
}

long detach_shared_memory(Call& call) { return LockedSpace()->memory.shmdt(call.address(0)); }

long advise_on_memory(Call& call) {
  // Whether such pages keep their content would depend on how short of memory the machine is.
  if (settings().takes_turns() && call.integer(2) == MADV_FREE) call[2] = MADV_DONTNEED;
  if (discards_content(call.integer(2))) {
    LockedSpace()->memory.picture().discard(call.address(0), call.address(0) + call[1]);
  }
  return call.run();
}

long lock_all_memory(Call& call) { return LockedSpace()->memory.mlockall(call.integer(0)); }

}  // namespace whittle::engine
