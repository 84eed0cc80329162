#pragma once

// Zydis takes about half a microsecond an instruction, which would be most of the time spent translating. But a
// million instructions have only some thousands of shapes, and the bytes before the displacement and immediate
// decide the shape. So each is decoded once, and found again by walking a trie of those leading bytes.
// That walk misses the processor's caches and ends unpredictably, so a small table of recent shapes comes first.

#include <cstring>
#include <deque>
#include <span>
#include <vector>

#include "x86/shape.h"

namespace whittle::x86 {

class Decoder {
 public:
  /// The shape of the instruction at the start of `bytes`, valid as long as the decoder; null where there is none.
  const Shape* decode(std::span<const uint8_t> bytes) {
    if (bytes.size() < longest_instruction || recent_.empty()) return walk(bytes);
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    Recent& recent = recent_[slot_for(word)];
    return recent.matches(word) ? recent.shape : walk_and_remember(bytes, word, recent);
  }

 private:
  static constexpr unsigned slot_bits = 12;

  struct Recent {
    const Shape* shape = nullptr;
    uint64_t deciding =
        0;  ///< The bytes that decide the shape, as the low ones of a word. Its top byte is their count.

    [[nodiscard]] bool matches(uint64_t word) const {
      const uint64_t mask = (uint64_t{1} << 8 * (deciding >> 56)) - 1;
      return shape != nullptr && ((word ^ deciding) & mask) == 0;
    }
  };

  /// Hashes a guess at the deciding bytes: a prefix, REX, an opcode, ModRM and SIB. A wrong guess costs only time.
  static size_t slot_for(uint64_t word) {
    // A bit for each opcode that has a ModRM byte.
    constexpr std::array<uint64_t, 4> has_modrm = {0x0f0f'0f0f'0f0f'0f0f, 0x0000'0a08'0000'0000, 0x0000'0000'0000'ffff,
                                                   0xc0c0'0000'ff0f'00c3};
    unsigned bits = 0;
    const auto next = [&] { return static_cast<uint8_t>(word >> bits); };
    bits += 8 * ((next() == 0x66) | ((next() | 1) == 0xf3));
    bits += 8 * (next() >> 4 == 4);
    const bool is_escaped = next() == 0x0f;
    bits += 8 * is_escaped;
    const uint8_t opcode = next();
    bits += 8;
    const bool modrm =
        (is_escaped & (opcode >> 4 != 8)) | (!is_escaped & ((has_modrm[opcode / 64] >> (opcode % 64) & 1) != 0));
    bits += 8 * (modrm + (modrm & ((next() & 7) == 4) & (next() < 0xc0)));
    return (word << (64 - bits) >> (64 - bits)) * 0x9e37'79b9'7f4a'7c15 >> (64 - slot_bits);
  }

  /// Null, a node, or one more than the address of a shape.
  using Child = uintptr_t;
  /// Half a byte a level: most nodes have few children, and a short run pays for every page that it touches.
  struct Node {
    std::array<Child, 16> children{};
  };

  static bool is_leaf(Child child) { return (child & 1) != 0; }
  const Shape* walk(std::span<const uint8_t> bytes);
  const Shape* walk_and_remember(std::span<const uint8_t> bytes, uint64_t word, Recent& recent);
  const Shape* learn(std::span<const uint8_t> bytes);

  Node root_;
  std::deque<Node> nodes_;
  std::deque<Shape> shapes_;
  std::vector<Recent> recent_;  ///< Empty until there are enough shapes to pay for its pages.
};

}  // namespace whittle::x86
