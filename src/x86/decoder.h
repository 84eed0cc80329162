#pragma once

// Zydis takes about half a microsecond an instruction, which would be most of the time spent translating. But a
// million instructions have only some thousands of shapes, and the bytes before the displacement and immediate
// decide the shape. So each is decoded once, and found again by walking a trie of those leading bytes.

#include <deque>
#include <span>

#include "x86/shape.h"

namespace whittle::x86 {

class Decoder {
 public:
  /// The shape of the instruction at the start of `bytes`, valid as long as the decoder; null where there is none.
  const Shape* decode(std::span<const uint8_t> bytes) {
    const Node* node = &root_;
    for (const uint8_t byte : bytes) {
      const auto* half = reinterpret_cast<const Node*>(node->children[byte >> 4]);
      const Child child = half == nullptr ? 0 : half->children[byte & 15];
      if (child == 0) break;
      if (is_leaf(child)) {
        const auto* shape = reinterpret_cast<const Shape*>(child - 1);
        return shape->length <= bytes.size() ? shape : nullptr;
      }
      node = reinterpret_cast<const Node*>(child);
    }
    return learn(bytes);
  }

 private:
  /// Null, a node, or one more than the address of a shape.
  using Child = uintptr_t;
  /// Half a byte a level: most nodes have few children, and a short run pays for every page that it touches.
  struct Node {
    std::array<Child, 16> children{};
  };

  static bool is_leaf(Child child) { return (child & 1) != 0; }
  const Shape* learn(std::span<const uint8_t> bytes);

  Node root_;
  std::deque<Node> nodes_;
  std::deque<Shape> shapes_;
};

}  // namespace whittle::x86
