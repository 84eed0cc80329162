// memmove for multiples of 8 bytes, inlined. It never stores outside the target, so the hole keeps its bytes.
#pragma once

#include <cstring>

#include "page.h"

namespace pagepack {

template <typename Lane, int width>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC ignores a dependent vector_size on an alias.
  typedef Lane Type __attribute__((vector_size(width)));
};

template <typename Lane, int width>
using Vector = typename VectorOf<Lane, width>::Type;

template <typename Lane, int width>
static inline Vector<Lane, width> load(const void* from) {
  Vector<Lane, width> vector;
  std::memcpy(&vector, from, width);
  return vector;
}

template <typename Value>
static inline void store(void* to, Value value) {
  std::memcpy(to, &value, sizeof value);
}

// At most two chunks, which may overlap: one from each end.
template <int width>
[[gnu::always_inline]] static inline void move_short(std::byte* to, const std::byte* from, int size) {
  if constexpr (width > alignment) {
    if (size <= width) return move_short<width / 2>(to, from, size);
  }
  const auto head = load<uint64_t, width>(from);
  const auto tail = load<uint64_t, width>(from + size - width);
  store(to, head);
  store(to + size - width, tail);
}

// The ends are set aside so that the stores between them can be aligned.
template <int width>
static void move_long(std::byte* to, const std::byte* from, int size) {
  const auto head = load<uint64_t, width>(from);
  const auto tail = load<uint64_t, width>(from + size - width);
  const ptrdiff_t first = width - reinterpret_cast<uintptr_t>(to) % width;
  const ptrdiff_t last = size - width - reinterpret_cast<uintptr_t>(to + size) % width;
  if (to < from) {
#pragma GCC unroll 4
    for (ptrdiff_t at = first; at <= last; at += width) store(to + at, load<uint64_t, width>(from + at));
  } else {
#pragma GCC unroll 4
    for (ptrdiff_t at = last; at >= first; at -= width) store(to + at, load<uint64_t, width>(from + at));
  }
  store(to, head);
  store(to + size - width, tail);
}

// `width` is the size of the CPU's vectors, in bytes.
template <int width>
[[gnu::always_inline]] static inline void move(std::byte* to, const std::byte* from, int size) {
  if (size <= 2 * width) {
    move_short<width>(to, from, size);
  } else if constexpr (width < 32) {
    std::memmove(to, from, size);  // The C library may know of wider vectors.
  } else {
    move_long<width>(to, from, size);
  }
}

}  // namespace pagepack
