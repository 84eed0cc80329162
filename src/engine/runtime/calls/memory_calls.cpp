#include <sys/shm.h>

#include "engine/runtime/calls/system_call.h"
#include "engine/runtime/memory/mapping.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {
namespace {

Address program_break = layout::heap;
std::map<Address, uint64_t> shared_segments;

long set_break(Address wanted) {
  const Address mapped_end = align_up(program_break);
  const Address wanted_end = align_up(wanted);
  bool allowed = wanted >= layout::heap && wanted < layout::far_end;
  if (allowed && wanted_end > mapped_end) {
    allowed = !failed(map_program(mapped_end, wanted_end - mapped_end, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
  } else if (allowed && wanted_end < mapped_end) {
    unmap_program(wanted_end, mapped_end);
  }
  if (allowed) program_break = wanted;
  return static_cast<long>(program_break);
}

long unmap(Address begin, uint64_t size) {
  if (begin % page_bytes != 0 || size == 0 || size > layout::user_end || begin > layout::user_end - size)
    return -EINVAL;
  unmap_program(begin, begin + align_up(size));
  return 0;
}

/// Like the kernel, changes what is mapped up to the first hole.
long protect(Call& call) {
  const Address begin = call[0];
  const Address end = begin + align_up(call[1]);
  if (begin % page_bytes != 0) return -EINVAL;
  if (end < begin) return -ENOMEM;
  Address mapped_end = begin;
  for (const Mapping& part : address_space.within(begin, end)) {
    if (part.begin == mapped_end) mapped_end = part.end;
  }
  const int protection = call.integer(2);
  const long result = kernel(call.number, begin, mapped_end - begin, host_protection(protection), call[3]);
  if (failed(result)) return result;
  const bool whole_stack = (protection & PROT_GROWSDOWN) != 0 && mapped_end > begin;
  address_space.protect(whole_stack ? address_space.find(begin)->begin : begin, mapped_end,
                        protection & ~PROT_GROWSDOWN);
  return mapped_end == end ? 0 : -ENOMEM;
}

long remap(Call& call) {
  const Address begin = call[0];
  const uint64_t old_size = align_up(call[1]);
  const uint64_t size = align_up(call[2]);
  const int flags = call.integer(3);
  const Mapping* old = address_space.find(begin);
  if (old == nullptr) return begin % page_bytes != 0 ? -EINVAL : -EFAULT;
  const int protection = old->protection;

  long result = -ENOMEM;
  if ((flags & MREMAP_FIXED) != 0) {
    make_room(call[4], call[4] + size);
    result = kernel(SYS_mremap, begin, old_size, size, flags, call[4]);
  } else {
    const bool must_move = (flags & MREMAP_DONTUNMAP) != 0 || old_size == 0;
    if (!must_move && (size <= old_size || address_space.is_free(begin + old_size, begin + size))) {
      result = kernel(SYS_mremap, begin, old_size, size, flags & ~MREMAP_MAYMOVE);
    }
    const Address place =
        result == -ENOMEM && (flags & MREMAP_MAYMOVE) != 0 ? address_space.place_far(size, page_bytes) : 0;
    if (place != 0) result = kernel(SYS_mremap, begin, old_size, size, flags | MREMAP_FIXED, place);
  }
  if (failed(result)) return result;
  if ((flags & MREMAP_DONTUNMAP) == 0) address_space.remove(begin, begin + old_size);
  address_space.add({static_cast<Address>(result), result + size, protection});
  return result;
}

long attach_segment(Call& call) {
  shmid_ds segment{};
  if (const long status = kernel(SYS_shmctl, call[0], IPC_STAT, &segment); failed(status)) return status;
  const uint64_t size = align_up(segment.shm_segsz);
  const int flags = call.integer(2);
  if ((flags & SHM_REMAP) != 0) make_room(call[1], call[1] + size);
  const Address place =
      call[1] != 0 ? call[1] : address_space.place_far(align_up(size, huge_page_bytes), huge_page_bytes);
  const long result = kernel(SYS_shmat, call[0], place, flags);
  if (failed(result)) return result;
  const int protection =
      PROT_READ | ((flags & SHM_RDONLY) != 0 ? 0 : PROT_WRITE) | ((flags & SHM_EXEC) != 0 ? PROT_EXEC : 0);
  address_space.add({static_cast<Address>(result), result + size, protection});
  shared_segments[result] = size;
  return result;
}

long detach_segment(Address begin) {
  const long result = kernel(SYS_shmdt, begin);
  if (!failed(result)) address_space.remove(begin, begin + shared_segments[begin]);
  shared_segments.erase(begin);
  return result;
}

long change_memory(Call& call) {
  const Holding holding(space_lock);
  switch (call.number) {
    case SYS_brk:
      return set_break(call[0]);
    case SYS_mmap:
      return map_program(call[0], call[1], call.integer(2), call.integer(3), call.integer(4), call[5]);
    case SYS_munmap:
      return unmap(call[0], call[1]);
    case SYS_mremap:
      return remap(call);
    case SYS_shmat:
      return attach_segment(call);
    case SYS_shmdt:
      return detach_segment(call[0]);
    default:
      return protect(call);
  }
}

/// Locking all memory would fill in the runtime's vast, empty reservations.
long lock_all(int flags) {
  if ((flags & (MCL_CURRENT | MCL_FUTURE)) == 0) return -EINVAL;
  const Holding holding(space_lock);
  for (const Mapping& part : address_space.within(0, (flags & MCL_CURRENT) != 0 ? layout::far_end : 0)) {
    const long result = part.protection == PROT_NONE ? 0 : kernel(SYS_mlock, part.begin, part.end - part.begin);
    if (failed(result)) return result;
  }
  return 0;
}

}  // namespace

Answer memory_call(Call& call) {
  switch (call.number) {
    case SYS_brk:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_shmat:
    case SYS_shmdt:
      return change_memory(call);
    case SYS_madvise:
      if (call.integer(2) == MADV_DONTNEED) {
        const Holding holding(space_lock);
        address_space.discard(call[0], call[0] + call[1]);
      }
      return std::nullopt;
    case SYS_mlockall:
      return lock_all(call.integer(0));
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
