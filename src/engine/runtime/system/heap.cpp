// The runtime's allocator: libc's would use the program's thread-local storage.

#include "engine/runtime/system/heap.h"

#include <bit>
#include <new>
#include <string>
#include <utility>

#include "base/invariant.h"
#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

struct alignas(16) Chunk {
  size_t bytes : 56;
  size_t generation : 8;
  Chunk* next_free;
};

constexpr size_t largest_recycled = 256U << 10;
/// A small process needs no more than the first slab. The others are huge pages, which cost far less to fill.
constexpr size_t first_slab_bytes = largest_recycled;
constexpr size_t slab_bytes = 2 * huge_page_bytes;

constexpr size_t size_classes = 2 * std::bit_width(largest_recycled);

std::array<std::array<Chunk*, size_classes>, heap_generations> free_lists;
std::byte* slab = nullptr;
size_t slab_left = 0;

/// Sizes are rounded up to two for each doubling, such as 64, 96, 128 and 192, and each size has a free list.
size_t round_size(size_t bytes) { return align_up(bytes, std::max<size_t>(std::bit_floor(bytes) / 2, sizeof(Chunk))); }
Chunk*& free_list(size_t bytes) {
  return free_lists[heap_generation][(2 * std::bit_width(bytes)) - (std::has_single_bit(bytes) ? 1 : 0)];
}

void start_slab() {
  slab_left = slab == nullptr ? first_slab_bytes : slab_bytes;
  slab = static_cast<std::byte*>(reserve_memory(slab_left));
  if (slab_left == slab_bytes && settings().uses(protocol::Optimisation::huge_pages)) {
    kernel(SYS_madvise, slab, slab_left, MADV_HUGEPAGE);
  }
}

Chunk* take(size_t bytes) {
  if (bytes > largest_recycled) return static_cast<Chunk*>(reserve_memory(bytes));
  const LockGuard guard(heap_lock);
  if (Chunk*& first = free_list(bytes); first != nullptr) return std::exchange(first, first->next_free);
  if (slab_left < bytes) start_slab();
  slab_left -= bytes;
  return reinterpret_cast<Chunk*>(std::exchange(slab, slab + bytes));
}

void* allocate(size_t wanted) {
  const size_t bytes = round_size(wanted + sizeof(Chunk));
  Chunk* chunk = take(bytes);
  *chunk = {bytes, heap_generation};
  return chunk + 1;
}

void release(void* memory) {
  if (memory == nullptr) return;
  Chunk* chunk = static_cast<Chunk*>(memory) - 1;
  if (chunk->bytes > largest_recycled) {
    kernel(SYS_munmap, chunk, size_t{chunk->bytes});
    return;
  }
  if (chunk->generation != heap_generation) return;
  const LockGuard guard(heap_lock);
  chunk->next_free = std::exchange(free_list(chunk->bytes), chunk);
}

}  // namespace
}  // namespace whittle::engine

void* operator new(size_t bytes) { return whittle::engine::allocate(bytes); }
void operator delete(void* memory) noexcept { whittle::engine::release(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { whittle::engine::release(memory); }

// The standard containers call these where they would throw. The library's own versions would bring in its unwinder,
// and with that much of libc. Linking fails if one is missing here.
namespace std {
void __throw_bad_alloc() { whittle::engine::refuse_for_memory(); }
void __throw_bad_array_new_length() { whittle::engine::refuse_for_memory(); }
void __throw_length_error(const char* what) { whittle::invariant_broken(what); }
void __throw_logic_error(const char* what) { whittle::invariant_broken(what); }
void __throw_out_of_range_fmt(const char* what, ...) { whittle::invariant_broken(what); }
}  // namespace std

// From GCC 13 on, the library's copy of this function would bring in the unwinder too.
#if _GLIBCXX_RELEASE >= 13
template void std::string::_M_replace_cold(char*, size_t, const char*, size_t, size_t);
#endif
