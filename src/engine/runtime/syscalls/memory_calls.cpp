#include "engine/runtime/syscalls/memory_calls.h"

namespace whittle::engine {

long map_memory(Call& call) {
  return LockedSpace()->memory.mmap(call.address(0), call[1], call.integer(2), call.integer(3), call.integer(4),
                                    call[5]);
}

long unmap_memory(Call& call) { return LockedSpace()->memory.munmap(call.address(0), call[1]); }

long protect_memory(Call& call) {
  return LockedSpace()->memory.pkey_mprotect(call.address(0), call[1], call.integer(2), std::nullopt);
}

long protect_memory_with_key(Call& call) {
  return LockedSpace()->memory.pkey_mprotect(call.address(0), call[1], call.integer(2), call.integer(3));
}

long remap_memory(Call& call) {
  return LockedSpace()->memory.mremap(call.address(0), call[1], call[2], call.integer(3), call.address(4));
}

long set_break(Call& call) { return LockedSpace()->memory.brk(call.address(0)); }

long attach_shared_memory(Call& call) {
  return LockedSpace()->memory.shmat(call.integer(0), call.address(1), call.integer(2));
}

long detach_shared_memory(Call& call) { return LockedSpace()->memory.shmdt(call.address(0)); }

long advise_on_memory(Call& call) {
  if (call.integer(2) == MADV_DONTNEED)
    LockedSpace()->memory.picture().discard(call.address(0), call.address(0) + call[1]);
  return call.run();
}

long lock_all_memory(Call& call) { return LockedSpace()->memory.mlockall(call.integer(0)); }

}  // namespace whittle::engine
