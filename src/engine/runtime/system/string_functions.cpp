// libc's versions use AVX, and the runtime saves only the low halves of the program's vector registers.
// These replace them for the runtime and for Zydis.

#include <cstddef>
#include <cstdint>

namespace {

using Bytes = unsigned char;
using Sixteen [[gnu::vector_size(16)]] = Bytes;

template <typename Piece>
Piece load(const Bytes* from) {
  Piece piece;
  __builtin_memcpy(&piece, from, sizeof piece);
  return piece;
}

template <typename Piece>
void store(Bytes* to, Piece piece) {
  __builtin_memcpy(to, &piece, sizeof piece);
}

/// For a size from one piece to two. Both are read before either is written, so the ranges may overlap.
template <typename Piece>
void copy_both_ends(Bytes* to, const Bytes* from, size_t size) {
  const auto head = load<Piece>(from);
  const auto tail = load<Piece>(from + size - sizeof(Piece));
  store(to, head);
  store(to + size - sizeof(Piece), tail);
}

void copy_long(Bytes* to, const Bytes* from, size_t size) {
  const bool must_go_backwards = static_cast<size_t>(to - from) < size;
  if (must_go_backwards) {
    const auto head = load<Sixteen>(from);
    for (; size > 16; size -= 16) store(to + size - 16, load<Sixteen>(from + size - 16));
    store(to, head);
  } else {
    const auto tail = load<Sixteen>(from + size - 16);
    for (size_t done = 0; done + 16 < size; done += 16) store(to + done, load<Sixteen>(from + done));
    store(to + size - 16, tail);
  }
}

}  // namespace

extern "C" {

void* memmove(void* destination, const void* source, size_t size) {
  auto* to = static_cast<Bytes*>(destination);
  const auto* from = static_cast<const Bytes*>(source);
  if (size > 32) {
    copy_long(to, from, size);
  } else if (size >= 16) {
    copy_both_ends<Sixteen>(to, from, size);
  } else if (size >= 8) {
    copy_both_ends<uint64_t>(to, from, size);
  } else if (size >= 4) {
    copy_both_ends<uint32_t>(to, from, size);
  } else if (size >= 2) {
    copy_both_ends<uint16_t>(to, from, size);
  } else if (size == 1) {
    *to = *from;
  }
  return destination;
}

[[gnu::alias("memmove")]] void* memcpy(void* destination, const void* source, size_t size);

void* memset(void* destination, int value, size_t size) {
  auto* to = static_cast<Bytes*>(destination);
  if (size < 16 || size > 512) {
    asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(value) : "memory");
    return destination;
  }
  const Sixteen pattern = Sixteen{} + static_cast<Bytes>(value);
  for (size_t done = 0; done + 16 < size; done += 16) store(to + done, pattern);
  store(to + size - 16, pattern);
  return destination;
}

int memcmp(const void* left, const void* right, size_t size) {
  for (size_t index = 0; index < size; ++index) {
    const int difference = static_cast<const Bytes*>(left)[index] - static_cast<const Bytes*>(right)[index];
    if (difference != 0) return difference;
  }
  return 0;
}

/// Clang calls this where only equality matters.
[[gnu::alias("memcmp")]] int bcmp(const void* left, const void* right, size_t size);

const void* memchr(const void* memory, int value, size_t size) {
  for (const auto* byte = static_cast<const Bytes*>(memory); size-- > 0; ++byte) {
    if (*byte == static_cast<Bytes>(value)) return byte;
  }
  return nullptr;
}

size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}
}
