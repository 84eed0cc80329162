#pragma once

// Keys and checksums of caches. XXH3 keeps up with memory, and is no defence against a forger.

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <span>
#include <string_view>
#include <type_traits>

namespace whittle {

using Digest = std::array<uint64_t, 2>;

inline Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

/// Quicker than a digest, and enough to notice damage.
inline uint64_t checksum_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

/// Gives the digest of bytes that come in parts.
class Hasher {
 public:
  Hasher() { XXH3_128bits_reset(&state_); }

  void add_bytes(std::string_view bytes) { XXH3_128bits_update(&state_, bytes.data(), bytes.size()); }
  template <typename Element>
    requires std::has_unique_object_representations_v<Element>
  void add_all(std::span<const Element> elements) {
    XXH3_128bits_update(&state_, elements.data(), elements.size_bytes());
  }
  template <typename Value>
  void add(const Value& value) {
    add_all(std::span<const Value>(&value, 1));
  }

  [[nodiscard]] Digest digest() const {
    const XXH128_hash_t hash = XXH3_128bits_digest(&state_);
    return {hash.high64, hash.low64};
  }

 private:
  XXH3_state_t state_{};
};

}  // namespace whittle
