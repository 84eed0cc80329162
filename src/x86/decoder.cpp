#include "x86/decoder.h"

#include "x86/describe.h"

namespace whittle::x86 {

namespace {

size_t deciding_bytes(const Shape& shape) {
  if (shape.displacement_size != 0) return shape.displacement_offset;
  return shape.immediate_size != 0 ? shape.immediate_offset : shape.length;
}

}  // namespace

const Shape* Decoder::walk(std::span<const uint8_t> bytes) {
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

const Shape* Decoder::walk_and_remember(std::span<const uint8_t> bytes, uint64_t word, Recent& recent) {
  const Shape* shape = walk(bytes);
  if (shape != nullptr && deciding_bytes(*shape) < sizeof word)
    recent = {shape, word << 8 >> 8 | deciding_bytes(*shape) << 56};
  return shape;
}

const Shape* Decoder::learn(std::span<const uint8_t> bytes) {
  const std::optional<Shape> described = describe(bytes);
  if (!described) return nullptr;
  const Shape& shape = shapes_.emplace_back(*described);
  constexpr size_t many_shapes = 500;
  if (shapes_.size() == many_shapes) recent_.resize(size_t{1} << slot_bits);

  auto root = reinterpret_cast<Child>(&root_);
  Child* child = &root;
  for (const uint8_t byte : bytes.first(deciding_bytes(shape))) {
    for (const int half : {byte >> 4, byte & 15}) {
      if (*child == 0) *child = reinterpret_cast<Child>(&nodes_.emplace_back());
      child = &reinterpret_cast<Node*>(*child)->children[half];
    }
  }
  *child = reinterpret_cast<Child>(&shape) + 1;
  return &shape;
}

}  // namespace whittle::x86
