#include "engine/runtime/memory/mapping.h"

#include <sys/stat.h>

#include <utility>

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

/// The kernel puts what the runtime maps for itself above here.
constexpr Address kernel_chosen_begin = 0x7000'0000'0000;

Image* image_for(Address address, uint64_t size, int descriptor, uint64_t offset, ObjectKind kind) {
  const std::optional<ElfHeaders> elf = read_elf_headers(descriptor);
  struct stat status{};
  kernel(SYS_fstat, descriptor, &status);
  if (!elf) return nullptr;
  for (const Elf64_Phdr& segment : elf->segments) {
    const bool overlaps = offset < segment.p_offset + segment.p_filesz && segment.p_offset < offset + size;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || !overlaps) continue;
    // Only the code has to be in the file: the loader maps a library's whole span as its first segment.
    if (std::cmp_greater(segment.p_offset + segment.p_filesz, status.st_size)) return nullptr;
    const std::string path = descriptor_path(descriptor);
    if (path.empty()) refuse("the engine needs /proc to name the program's files; mount it");
    Image& image = add_image(path, kind, address - (segment.p_vaddr - segment.p_offset + offset));
    image.inode = status.st_ino;
    image.modified = status.st_mtim;
    return &image;
  }
  return nullptr;
}

uint64_t page_size_for(int flags) {
  if ((flags & MAP_HUGETLB) == 0) return page_bytes;
  const unsigned shift = (flags >> MAP_HUGE_SHIFT) & MAP_HUGE_MASK;
  return shift == 0 ? huge_page_bytes : uint64_t{1} << shift;
}

Address choose_place(uint64_t size, int protection, int flags) {
  const uint64_t alignment = std::max(page_size_for(flags), size % huge_page_bytes == 0 ? huge_page_bytes : 0);
  const bool holds_code =
      (flags & MAP_ANONYMOUS) == 0 && ((flags & MAP_DENYWRITE) != 0 || (protection & PROT_EXEC) != 0);
  if ((flags & MAP_32BIT) != 0) return address_space.place_near(size, alignment);
  const Address near = holds_code ? address_space.place_near(size, alignment) : 0;
  return near != 0 ? near : address_space.place_far(size, alignment);
}

}  // namespace

int host_protection(int protection) { return (protection & PROT_EXEC) != 0 ? protection | PROT_READ : protection; }

std::optional<ElfHeaders> read_elf_headers(long descriptor) {
  ElfHeaders elf{};
  const Elf64_Ehdr& file = elf.file;
  if (kernel(SYS_pread64, descriptor, &elf.file, sizeof file, 0) != sizeof file) return std::nullopt;
  const bool ours = std::memcmp(file.e_ident, ELFMAG, SELFMAG) == 0 && file.e_ident[EI_CLASS] == ELFCLASS64 &&
                    file.e_machine == EM_X86_64 && (file.e_type == ET_EXEC || file.e_type == ET_DYN);
  if (!ours || file.e_phentsize != sizeof(Elf64_Phdr) || file.e_phnum == 0) return std::nullopt;
  elf.segments.resize(file.e_phnum);
  const auto bytes = static_cast<long>(std::span(elf.segments).size_bytes());
  if (kernel(SYS_pread64, descriptor, elf.segments.data(), bytes, file.e_phoff) != bytes) return std::nullopt;
  return elf;
}

void make_room(Address begin, Address end) {
  bool collides = begin < RUNTIME_END && end > RUNTIME_BEGIN;
  const auto probe = [&](Address from, Address to) {
    if (from >= to) return;
    const long result = kernel(SYS_mmap, from, to - from, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    collides |= result == -EEXIST;
    if (!failed(result)) kernel(SYS_munmap, result, to - from);
  };
  Address gap = std::max(begin, kernel_chosen_begin);
  for (const Mapping& part : address_space.within(gap, end)) probe(std::exchange(gap, part.end), part.begin);
  probe(gap, end);
  if (collides) {
    refuse(text("the program needs the fixed addresses 0x", Hex{begin}, " to 0x", Hex{end},
                ", where the engine lives; use --engine cachegrind"));
  }
}

long map_program(Address hint, uint64_t size, int protection, int flags, int descriptor, uint64_t offset,
                 ObjectKind kind) {
  if (size == 0) return -EINVAL;
  if (size > layout::user_end) return -ENOMEM;
  size = align_up(size, page_size_for(flags));
  const auto map_at = [&](Address place, int placing) {
    return kernel(SYS_mmap, place, size, host_protection(protection), flags | placing, descriptor, offset);
  };
  long result = -EEXIST;
  if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0) {
    if ((flags & MAP_FIXED_NOREPLACE) == 0) make_room(hint, hint + size);
    if (hint >= RUNTIME_END || hint + size <= RUNTIME_BEGIN) result = map_at(hint, 0);
  } else {
    hint = align_down(hint, page_size_for(flags));
    if (hint >= 0x1'0000 && address_space.is_free(hint, hint + size)) result = map_at(hint, MAP_FIXED_NOREPLACE);
    if (failed(result)) {
      const Address place = choose_place(size, protection, flags);
      result = place == 0 ? -ENOMEM : map_at(place, 0);
    }
  }
  if (failed(result)) return result;

  const auto begin = static_cast<Address>(result);
  const bool may_be_image = (flags & (MAP_ANONYMOUS | MAP_SHARED)) == 0 && (protection & PROT_EXEC) != 0;
  address_space.remove(begin, begin + size);
  address_space.add(
      {begin, begin + size, protection, may_be_image ? image_for(begin, size, descriptor, offset, kind) : nullptr});
  return result;
}

void unmap_program(Address begin, Address end) {
  for (const Mapping& part : address_space.within(begin, end)) kernel(SYS_munmap, part.begin, part.end - part.begin);
  address_space.remove(begin, end);
}

}  // namespace whittle::engine
