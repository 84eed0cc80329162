#include "classic/sorts.h"

#include <cstdint>
#include <cstring>

namespace pagepack {
namespace {

struct OpaqueItems {
  std::byte* base;
  int size;
  int (*compare)(const void*, const void*);

  bool before(int i, int j) const { return compare(base + i * size, base + j * size) < 0; }

  void swap(int i, int j) const {
    if (size % sizeof(uint64_t) == 0) {
      swap_by<uint64_t>(base + i * size, base + j * size);
    } else {
      swap_by<uint16_t>(base + i * size, base + j * size);
    }
  }

  template <typename Word>
  void swap_by(std::byte* left, std::byte* right) const {
    for (int at = 0; at < size; at += sizeof(Word)) {
      Word held;
      std::memcpy(&held, left + at, sizeof(Word));
      std::memmove(left + at, right + at, sizeof(Word));
      std::memcpy(right + at, &held, sizeof(Word));
    }
  }
};

}  // namespace

void generic_qsort(void* base, int count, int size, int compare(const void*, const void*)) {
  quicksort(OpaqueItems{static_cast<std::byte*>(base), size, compare}, 0, count - 1);
}

}  // namespace pagepack
