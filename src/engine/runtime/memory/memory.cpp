#include "engine/runtime/memory/memory.h"

#include <sys/shm.h>
#include <sys/stat.h>

#include <algorithm>

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

/// The runtime must be able to read whatever the program can run.
int host_protection(int protection) { return (protection & PROT_EXEC) != 0 ? protection | PROT_READ : protection; }

uint64_t page_size_for(int flags) {
  if ((flags & MAP_HUGETLB) == 0) return page_bytes;
  const unsigned shift = (flags >> MAP_HUGE_SHIFT) & MAP_HUGE_MASK;
  return shift == 0 ? huge_page_bytes : uint64_t{1} << shift;
}

uint64_t alignment_for(uint64_t size, int flags) {
  return std::max(page_size_for(flags), size % huge_page_bytes == 0 ? huge_page_bytes : 0);
}

bool is_page_aligned(Address address) { return align_down(address) == address; }

Mapping::Backing backing_of(int flags) {
  if ((flags & MAP_SHARED) != 0) return Mapping::Backing::shared;
  return (flags & MAP_ANONYMOUS) != 0 ? Mapping::Backing::anonymous : Mapping::Backing::private_file;
}

// The three kinds of shared memory have numbers that differ in their lowest two bits.
uint64_t number_of_attachment(int id) { return as_word(id) << 2 | 1; }
uint64_t number_of_shared_memory(int flags, int descriptor) {
  struct stat file{};
  const bool has_file =
      (flags & MAP_ANONYMOUS) == 0 && kernel(SYS_fstat, descriptor, &file) == 0 && !S_ISCHR(file.st_mode);
  return has_file ? (file.st_ino + (file.st_dev << 42)) << 2 | 2 : ++run_state->turns.shared_memories << 2;
}

}  // namespace

// ---- Places ----

std::optional<AddressRange> Memory::low_place_under_cache(Address hint, uint64_t size, int flags) {
  if ((flags & (MAP_32BIT | MAP_FIXED | MAP_FIXED_NOREPLACE)) != MAP_32BIT) return std::nullopt;
  if (size == 0 || size > value(layout::low_end)) return std::nullopt;
  size = align_up(size, page_size_for(flags));
  if (hint >= layout::lowest_hint && picture_.is_free(hint, hint + size)) return std::nullopt;
  if (picture_.place_low(size, alignment_for(size, flags))) return std::nullopt;
  const std::optional<Address> place = picture_.place_low_without_cache(size, alignment_for(size, flags));
  return place ? std::optional(AddressRange{*place, *place + size}) : std::nullopt;
}

std::optional<Address> Memory::choose_place(uint64_t size, int protection, int flags) const {
  const uint64_t alignment = alignment_for(size, flags);
  if ((flags & MAP_32BIT) != 0) return picture_.place_low(size, alignment);
  // glibc's loader asks for MAP_DENYWRITE when it reserves the whole span of a library.
  const bool holds_code =
      (flags & MAP_ANONYMOUS) == 0 && ((flags & MAP_DENYWRITE) != 0 || (protection & PROT_EXEC) != 0);
  const std::optional<Address> near = holds_code ? picture_.place_near(size, alignment) : std::nullopt;
  return near ? near : picture_.place_far(size, alignment);
}

// ---- Limits ----

bool Memory::is_within_limits(MemoryUse more) const {
  const MemoryUse use = picture_.use();
  return (more.mapped == 0 || use.mapped + more.mapped <= limits_.mapped) &&
         (more.data == 0 || use.data + more.data <= limits_.data);
}

/// As in the kernel, only the part of a mapping that replaces nothing is held against the limits.
bool Memory::is_within_limits(const Mapping& wanted, bool replaces) const {
  if (is_within_limits(wanted.use())) return true;
  if (!replaces) return false;
  Mapping growth = wanted;
  for (const Mapping& part : picture_.within(wanted.begin, wanted.end)) growth.end -= part.end - part.begin;
  return is_within_limits(growth.use());
}

// ---- Mappings ----

Mapping* Memory::find_code(Address address) {
  Mapping* present = find(address);
  if (present == nullptr || present->image != nullptr || !present->is_executable()) return present;
  const std::optional<Mapping> former = picture_.take_former_code(address);
  if (!former || !still_holds_its_code(*former)) return present;
  picture_.add({.begin = former->begin,
                .end = former->end,
                .protection = present->protection,
                .image = former->image,
                .backing = present->backing,
                .distrusted = present->backing != Mapping::Backing::anonymous});
  return find(address);
}

bool Memory::may_be_image(int protection, int flags) {
  return backing_of(flags) == Mapping::Backing::private_file && (protection & PROT_EXEC) != 0;
}

long Memory::mmap(Address hint, uint64_t size, int protection, int flags, int descriptor, uint64_t offset,
                  const FilePaths& paths, ObjectKind kind) {
  if (size == 0) return -EINVAL;
  if (size > value(layout::user_end)) return -ENOMEM;
  size = align_up(size, page_size_for(flags));
  const bool replaces = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED;
  if (!is_within_limits({hint, hint + size, protection, nullptr, backing_of(flags)}, replaces)) return -ENOMEM;

  const auto map_at = [&](Address place, int placing) {
    return kernel(SYS_mmap, place, size, host_protection(protection), flags | placing, descriptor, offset);
  };
  // A mere hint will not do: where the kernel would like huge pages, it passes over a hint that leaves it no slack. But
  // some flags and files cannot go with MAP_FIXED_NOREPLACE, and the rings of io_uring take no address at all.
  const auto map_at_chosen = [&](Address place) {
    long result = map_at(place, MAP_FIXED_NOREPLACE);
    if (failed(result)) result = map_at(place, 0);
    if (result == -EINVAL && hint == Address::null) result = map_at(Address::null, 0);
    if (!failed(result) && static_cast<Address>(result) != place) note_unrepeatable_call(SYS_mmap);
    return result;
  };

  long result = -EEXIST;
  if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0) {
    if (replaces) check_fixed_range(hint, hint + size);
    if (!picture_.cache_place().overlaps({hint, hint + size})) result = map_at(hint, 0);
  } else {
    hint = align_down(hint, page_size_for(flags));
    if (hint >= layout::lowest_hint && picture_.is_free(hint, hint + size)) result = map_at(hint, MAP_FIXED_NOREPLACE);
    if (failed(result)) {
      const std::optional<Address> place = choose_place(size, protection, flags);
      result = place ? map_at_chosen(*place) : -ENOMEM;
      const bool is_near_file = place && *place < layout::near_end && (flags & MAP_32BIT) == 0;
      if (is_near_file && static_cast<Address>(result) == *place) note_placed_file({*place, *place + size});
    }
  }
  if (failed(result)) return result;

  const auto begin = static_cast<Address>(result);
  Mapping mapping{
      begin, begin + size, protection,
      may_be_image(protection, flags) ? images_.add_mapped(begin, size, descriptor, offset, paths, kind) : nullptr,
      backing_of(flags)};
  mapping.is_storable = mapping.is_stable();
  if (mapping.backing == Mapping::Backing::shared && settings().takes_turns()) {
    mapping.shared_memory = number_of_shared_memory(flags, descriptor);
    mapping.shared_origin = begin - offset;
  }
  picture_.add(std::move(mapping));
  return result;
}

// The kernel may refuse, as it does for sealed memory, and then unmaps nothing. So it gets the range in one piece,
// unless some of that is the runtime's.
long Memory::munmap(Address begin, uint64_t size) {
  if (!is_page_aligned(begin) || size == 0 || size > value(layout::user_end) || begin > layout::user_end - size) {
    return -EINVAL;
  }
  const auto unmap = [this](Address first, Address end) {
    const long result = kernel(SYS_munmap, first, end - first);
    if (result == 0) picture_.remove(first, end);
    if (result == 0) forget_placed_files(first, end);
    return result;
  };
  const Address end = begin + align_up(size);
  if (!holds_runtime(begin, end)) return unmap(begin, end);
  for (const Mapping& part : picture_.within(begin, end)) {
    if (const long result = unmap(part.begin, part.end); failed(result)) return result;
  }
  return 0;
}

// Like the kernel, this goes from mapping to mapping, and keeps what it has changed when it meets a hole or an error.
long Memory::pkey_mprotect(Address begin, uint64_t size, int protection, std::optional<int> key) {
  const auto protect = [&](Address first, Address end) {
    return kernel(key ? SYS_pkey_mprotect : SYS_mprotect, first, end - first, host_protection(protection),
                  key.value_or(0));
  };
  const Address end = begin + align_up(size);
  if (!is_page_aligned(begin) || size == 0) return protect(begin, begin);
  if (end <= begin) return -ENOMEM;

  Address done = begin;
  for (const Mapping& part : picture_.within(begin, end)) {
    if (part.begin != done) break;
    const Mapping changed{part.begin, part.end, protection, nullptr, part.backing};
    if (part.use().data == 0 && !is_within_limits({.data = changed.use().data})) break;
    if (const long result = protect(part.begin, part.end); failed(result)) return result;
    const bool whole_stack = (protection & PROT_GROWSDOWN) != 0;
    picture_.protect(whole_stack ? find(part.begin)->begin : part.begin, part.end, protection & ~PROT_GROWSDOWN);
    protection &= ~PROT_GROWSDOWN;
    done = part.end;
  }
  return done == end ? 0 : -ENOMEM;
}

/// An `old_size` of 0 makes a second mapping of shared memory.
void Memory::move_in_picture(Address from, uint64_t old_size, Address to, uint64_t size, bool leaves_source) {
  std::vector<Mapping> parts = picture_.within(from, from + std::clamp(old_size, page_bytes, size));
  if (parts.empty()) return;  // The kernel made the mapping for its own ends, as it does for `io_setup`.
  if (!leaves_source) forget_placed_files(from, from + old_size);
  if (size > old_size) parts.back().end = from + size;
  if (leaves_source) {
    picture_.discard(from, from + old_size);
  } else {
    picture_.remove(from, from + old_size);
  }
  for (Mapping& part : parts) {
    part.begin += to - from;
    part.end += to - from;
    part.translated = part.is_storable = false;
    part.shelf.reset();
    if (part.shared_memory != 0) part.shared_origin += to - from;
    if (part.image != nullptr && to != from) part.image = Shared(part.image->moved(from, to));
    if (part.backing == Mapping::Backing::stack) part.backing = Mapping::Backing::anonymous;
    picture_.add(std::move(part));
  }
}

long Memory::mremap(Address begin, uint64_t old_size, uint64_t size, int flags, Address fixed_place) {
  old_size = align_up(old_size);
  size = align_up(size);
  const bool is_fixed = (flags & MREMAP_FIXED) != 0;
  const bool leaves_source = (flags & MREMAP_DONTUNMAP) != 0;
  if (holds_runtime(align_down(begin), align_down(begin) + std::max(old_size, page_bytes))) return -EFAULT;
  if (const Mapping* old = find(begin)) {
    const uint64_t growth = leaves_source ? size : size - std::min(size, old_size);
    if (!is_within_limits({begin, begin + growth, old->protection, nullptr, old->backing}, false)) return -ENOMEM;
  }

  long result = -ENOMEM;
  if (is_fixed) {
    check_fixed_range(fixed_place, fixed_place + size);
    result = kernel(SYS_mremap, begin, old_size, size, flags, fixed_place);
    // The kernel may have cleared the destination, and cut the source short, before it met its error.
    if (failed(result)) forget_unmapped(fixed_place, fixed_place + size);
    if (failed(result) && size < old_size) forget_unmapped(begin + size, begin + old_size);
  } else {
    // The kernel is asked even where the picture has no room, because it knows where the stack really ends, and musl
    // finds that out from the error. It is never left to choose a new place.
    const bool may_move = (flags & MREMAP_MAYMOVE) != 0;
    const bool must_move = may_move && (leaves_source || old_size == 0);
    if (!must_move) result = kernel(SYS_mremap, begin, old_size, size, flags & ~MREMAP_MAYMOVE);
    if (result == -ENOMEM && may_move) {
      const std::optional<Address> place = picture_.place_far(size, page_bytes);
      if (place) result = kernel(SYS_mremap, begin, old_size, size, flags | MREMAP_FIXED, *place);
    }
  }
  if (!failed(result)) move_in_picture(begin, old_size, static_cast<Address>(result), size, leaves_source);
  return result;
}

void Memory::forget_unmapped(Address begin, Address end) {
  for (const Mapping& part : picture_.within(begin, end)) {
    if (kernel(SYS_msync, part.begin, part.end - part.begin, MS_ASYNC) == -ENOMEM)
      picture_.remove(part.begin, part.end);
  }
}

// The kernel's own break belongs to the runtime's executable, so the program's is made of ordinary mappings.
long Memory::brk(Address wanted) {
  const Address mapped_end = heap_end();
  const Address wanted_end = align_up(wanted);
  bool allowed = wanted >= heap_start_ && wanted < layout::far_end;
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
  if (!is_within_limits({.mapped = size})) return -ENOMEM;
  if ((flags & SHM_REMAP) != 0) check_fixed_range(wanted, wanted + size);
  // Nothing says whether it is made of huge pages, so it is placed as if it were.
  const std::optional<Address> place =
      wanted != Address::null ? wanted : picture_.place_far(align_up(size, huge_page_bytes), huge_page_bytes);
  const long result = place ? kernel(SYS_shmat, id, *place, flags) : -ENOMEM;
  if (failed(result)) return result;
  const int protection =
      PROT_READ | ((flags & SHM_RDONLY) != 0 ? 0 : PROT_WRITE) | ((flags & SHM_EXEC) != 0 ? PROT_EXEC : 0);
  const auto begin = static_cast<Address>(result);
  picture_.add({.begin = begin,
                .end = begin + size,
                .protection = protection,
                .backing = Mapping::Backing::shared,
                .shared_memory = number_of_attachment(id),
                .shared_origin = begin});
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
  if ((flags & (MCL_CURRENT | MCL_FUTURE)) == 0 || (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) != 0) {
    return -EINVAL;
  }
  if ((flags & MCL_CURRENT) == 0) return 0;
  for (const Mapping& part : picture_.within(Address::null, layout::far_end)) {
    const long result = part.protection == PROT_NONE ? 0 : kernel(SYS_mlock, part.begin, part.end - part.begin);
    if (failed(result)) return result;
  }
  return 0;
}

}  // namespace whittle::engine
