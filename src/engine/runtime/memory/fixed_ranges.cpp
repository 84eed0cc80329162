// The part of Memory that judges a claim to fixed addresses. The runtime shares the address space and chooses the
// program's layout, so a range that is free in a native run may hold something here.

#include <algorithm>

#include "engine/runtime/memory/memory.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

/// Asks the kernel, since only it knows where it has put the runtime's executable, stacks and heap.
bool is_anything_mapped(Address begin, Address end) {
  if (begin >= end) return false;
  const long result = kernel(SYS_mmap, begin, end - begin, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (!failed(result)) kernel(SYS_munmap, result, end - begin);
  return result == -EEXIST;
}

}  // namespace

bool Memory::holds_runtime(Address begin, Address end) const {
  if (picture_.cache_place().overlaps({begin, end})) return true;
  return std::ranges::any_of(layout::kernel_chosen, [&](AddressRange zone) {
    if (!zone.overlaps({begin, end})) return false;
    Address gap = std::max(begin, zone.begin);
    const Address last = std::min(end, zone.end);
    for (const Mapping& part : picture_.within(gap, last)) {
      if (is_anything_mapped(gap, part.begin)) return true;
      gap = part.end;
    }
    return is_anything_mapped(gap, last);
  });
}

// A program that means to replace its own memory knows where that lies, and keeps within it, as loaders do and those
// that move code to huge pages. A range that crosses its edge was chosen blindly, and natively would be free.
std::string_view Memory::unwitting_victim(Address begin, Address end) const {
  if (begin >= end || align_down(begin) != begin) return {};
  if (begin < heap_start_ && heap_start_ < std::min(end, heap_end())) return "heap";
  const bool covers_vdso = begin <= layout::vdso && layout::vdso < end && layout::vdso != Address::null;
  if (covers_vdso && end - begin > page_bytes && !picture_.is_free(layout::vdso, layout::vdso + page_bytes))
    return "vDSO";
  const auto file = placed_files_.upper_bound(begin);
  if (file == placed_files_.end() || file->second >= end) return {};
  return begin < file->second || end > file->first ? "executable or a library" : "";
}

void Memory::forget_placed_files(Address begin, Address end) {
  auto file = placed_files_.upper_bound(begin);
  while (file != placed_files_.end() && file->second < end) file = placed_files_.erase(file);
}

void Memory::check_fixed_range(Address begin, Address end) const {
  if (holds_runtime(begin, end)) {
    refuse(text("the program needs the fixed addresses 0x", Hex{value(begin)}, " to 0x", Hex{value(end)},
                ", and the engine cannot leave them; use --engine cachegrind"));
  }
  if (const std::string_view victim = unwitting_victim(begin, end); !victim.empty()) {
    refuse(text("the program maps over the fixed addresses 0x", Hex{value(begin)}, " to 0x", Hex{value(end)},
                ", where the engine has put its ", victim, "; choose other addresses, or use --engine cachegrind"));
  }
}

}  // namespace whittle::engine
