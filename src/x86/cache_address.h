#pragma once

#include <cstdint>

namespace whittle::x86 {

/// An address in the code cache. The cache lies in the low 2 GB, so any instruction can name one.
enum class CacheAddress : uint32_t { none = 0 };

constexpr uint32_t value(CacheAddress address) { return static_cast<uint32_t>(address); }
constexpr CacheAddress operator+(CacheAddress address, int64_t bytes) {
  return static_cast<CacheAddress>(value(address) + bytes);
}
constexpr int64_t operator-(CacheAddress left, CacheAddress right) { return int64_t{value(left)} - value(right); }

}  // namespace whittle::x86
