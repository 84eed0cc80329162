#include "engine/runtime/memory/memory.h"

#include <sys/shm.h>

#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

/// The runtime must be able to read whatever the program can run.
int host_protection(int protection) { return (protection & PROT_EXEC) != 0 ? protection | PROT_READ : protection; }

uint64_t page_size_for(int flags) {
  if ((flags & MAP_HUGETLB) == 0) return page_bytes;
  const unsigned shift = (flags >> MAP_HUGE_SHIFT) & MAP_HUGE_MASK;
  return shift == 0 ? huge_page_bytes : uint64_t{1} << shift;
}

bool is_page_aligned(Address address) { return align_down(address) == address; }

/// Asks the kernel, since only it knows where it has put the runtime's libraries, stacks and heap.
bool is_anything_mapped(Address begin, Address end) {
  if (begin >= end) return false;
  const long result = kernel(SYS_mmap, begin, end - begin, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (!failed(result)) kernel(SYS_munmap, result, end - begin);
  return result == -EEXIST;
}

}  // namespace

// ---- Places ----

void Memory::check_fixed_range(Address begin, Address end) const {
  bool collides = layout::overlaps_runtime(begin, end);
  Address gap = std::max(begin, layout::kernel_chosen_begin);
  for (const Mapping& part : picture_.within(gap, end)) {
    collides |= is_anything_mapped(gap, part.begin);
    gap = part.end;
  }
  if (collides || is_anything_mapped(gap, end)) {
    refuse(text("the program needs the fixed addresses 0x", Hex{value(begin)}, " to 0x", Hex{value(end)},
                ", where the engine lives; use --engine cachegrind"));
  }
}

std::optional<Address> Memory::choose_place(uint64_t size, int protection, int flags) const {
  const uint64_t alignment = std::max(page_size_for(flags), size % huge_page_bytes == 0 ? huge_page_bytes : 0);
  if ((flags & MAP_32BIT) != 0) return picture_.place_near(size, alignment);
  // glibc's loader asks for MAP_DENYWRITE when it reserves the whole span of a library.
  const bool holds_code =
      (flags & MAP_ANONYMOUS) == 0 && ((flags & MAP_DENYWRITE) != 0 || (protection & PROT_EXEC) != 0);
  const std::optional<Address> near = holds_code ? picture_.place_near(size, alignment) : std::nullopt;
  return near ? near : picture_.place_far(size, alignment);
}

// ---- Mappings ----

long Memory::mmap(Address hint, uint64_t size, int protection, int flags, int descriptor, uint64_t offset,
                  ObjectKind kind) {
  if (size == 0) return -EINVAL;
  if (size > value(layout::user_end)) return -ENOMEM;
  size = align_up(size, page_size_for(flags));
  const auto map_at = [&](Address place, int placing) {
    return kernel(SYS_mmap, place, size, host_protection(protection), flags | placing, descriptor, offset);
  };
  long result = -EEXIST;
  if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0) {
    if ((flags & MAP_FIXED_NOREPLACE) == 0) check_fixed_range(hint, hint + size);
    if (!layout::overlaps_runtime(hint, hint + size)) result = map_at(hint, 0);
  } else {
    hint = align_down(hint, page_size_for(flags));
    if (hint >= layout::lowest_hint && picture_.is_free(hint, hint + size)) result = map_at(hint, MAP_FIXED_NOREPLACE);
    if (failed(result)) {
      const std::optional<Address> place = choose_place(size, protection, flags);
      result = place ? map_at(*place, 0) : -ENOMEM;
    }
  }
  if (failed(result)) return result;

  const auto begin = static_cast<Address>(result);
  const bool may_be_image = (flags & (MAP_ANONYMOUS | MAP_SHARED)) == 0 && (protection & PROT_EXEC) != 0;
  picture_.add({begin, begin + size, protection,
                may_be_image ? images_.add_mapped(begin, size, descriptor, offset, kind) : nullptr});
  return result;
}

// Only the program's own parts of the range are unmapped: the rest may be the runtime's.
long Memory::munmap(Address begin, uint64_t size) {
  if (!is_page_aligned(begin) || size == 0 || size > value(layout::user_end) || begin > layout::user_end - size) {
    return -EINVAL;
  }
  const Address end = begin + align_up(size);
  for (const Mapping& part : picture_.within(begin, end)) kernel(SYS_munmap, part.begin, part.end - part.begin);
  picture_.remove(begin, end);
  return 0;
}

// Like the kernel, this changes what is mapped up to the first hole.
long Memory::pkey_mprotect(Address begin, uint64_t size, int protection, std::optional<int> key) {
  const Address end = begin + align_up(size);
  if (!is_page_aligned(begin)) return -EINVAL;
  if (end < begin) return -ENOMEM;
  Address mapped_end = begin;
  for (const Mapping& part : picture_.within(begin, end)) {
    if (part.begin == mapped_end) mapped_end = part.end;
  }
  const long result = kernel(key ? SYS_pkey_mprotect : SYS_mprotect, begin, mapped_end - begin,
                             host_protection(protection), key.value_or(0));
  if (failed(result)) return result;
  const bool whole_stack = (protection & PROT_GROWSDOWN) != 0 && mapped_end > begin;
  picture_.protect(whole_stack ? find(begin)->begin : begin, mapped_end, protection & ~PROT_GROWSDOWN);
  return mapped_end == end ? 0 : -ENOMEM;
}

long Memory::mremap(Address begin, uint64_t old_size, uint64_t size, int flags, Address fixed_place) {
  old_size = align_up(old_size);
  size = align_up(size);
  const Mapping* old = find(begin);
  if (old == nullptr) return is_page_aligned(begin) ? -EFAULT : -EINVAL;
  const int protection = old->protection;

  long result = -ENOMEM;
  if ((flags & MREMAP_FIXED) != 0) {
    check_fixed_range(fixed_place, fixed_place + size);
    result = kernel(SYS_mremap, begin, old_size, size, flags, fixed_place);
  } else {
    const bool must_move = (flags & MREMAP_DONTUNMAP) != 0 || old_size == 0;
    if (!must_move && (size <= old_size || picture_.is_free(begin + old_size, begin + size))) {
      result = kernel(SYS_mremap, begin, old_size, size, flags & ~MREMAP_MAYMOVE);
    }
    if (result == -ENOMEM && (flags & MREMAP_MAYMOVE) != 0) {
      const std::optional<Address> place = picture_.place_far(size, page_bytes);
      if (place) result = kernel(SYS_mremap, begin, old_size, size, flags | MREMAP_FIXED, *place);
    }
  }
  if (failed(result)) return result;
  if ((flags & MREMAP_DONTUNMAP) == 0) picture_.remove(begin, begin + old_size);
  const auto moved = static_cast<Address>(result);
  picture_.add({moved, moved + size, protection});
  return result;
}

// The kernel's own break belongs to the runtime's executable, so the program's is made of ordinary mappings.
long Memory::brk(Address wanted) {
  const Address mapped_end = align_up(break_);
  const Address wanted_end = align_up(wanted);
  bool allowed = wanted >= layout::heap && wanted < layout::far_end;
  if (allowed && wanted_end > mapped_end) {
    allowed = !failed(mmap(mapped_end, wanted_end - mapped_end, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
  } else if (allowed && wanted_end < mapped_end) {
    munmap(wanted_end, mapped_end - wanted_end);
  }
  if (allowed) break_ = wanted;
  return static_cast<long>(break_);
}

long Memory::shmat(int id, Address wanted, int flags) {
  shmid_ds description{};
  if (const long status = kernel(SYS_shmctl, id, IPC_STAT, &description); failed(status)) return status;
  const uint64_t size = align_up(description.shm_segsz);
  if ((flags & SHM_REMAP) != 0) check_fixed_range(wanted, wanted + size);
  // Nothing says whether it is made of huge pages, so it is placed as if it were.
  const std::optional<Address> place =
      wanted != Address::null ? wanted : picture_.place_far(align_up(size, huge_page_bytes), huge_page_bytes);
  const long result = place ? kernel(SYS_shmat, id, *place, flags) : -ENOMEM;
  if (failed(result)) return result;
  const int protection =
      PROT_READ | ((flags & SHM_RDONLY) != 0 ? 0 : PROT_WRITE) | ((flags & SHM_EXEC) != 0 ? PROT_EXEC : 0);
  const auto begin = static_cast<Address>(result);
  picture_.add({begin, begin + size, protection});
  attachment_sizes_[begin] = size;
  return result;
}

long Memory::shmdt(Address begin) {
  const long result = kernel(SYS_shmdt, begin);
  if (!failed(result)) picture_.remove(begin, begin + attachment_sizes_[begin]);
  attachment_sizes_.erase(begin);
  return result;
}

// Locking all of the process's memory would fill in the runtime's vast, empty reservations.
long Memory::mlockall(int flags) {
  if ((flags & (MCL_CURRENT | MCL_FUTURE)) == 0) return -EINVAL;
  if ((flags & MCL_CURRENT) == 0) return 0;
  for (const Mapping& part : picture_.within(Address::null, layout::far_end)) {
    const long result = part.protection == PROT_NONE ? 0 : kernel(SYS_mlock, part.begin, part.end - part.begin);
    if (failed(result)) return result;
  }
  return 0;
}

}  // namespace whittle::engine
