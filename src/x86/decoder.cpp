#include "x86/decoder.h"

#include "x86/describe.h"

namespace whittle::x86 {

const Shape* Decoder::learn(std::span<const uint8_t> bytes) {
  const std::optional<Shape> described = describe(bytes);
  if (!described) return nullptr;
  const Shape& shape = shapes_.emplace_back(*described);

  size_t deciding_bytes = shape.length;
  if (shape.immediate_size != 0) deciding_bytes = shape.immediate_offset;
  if (shape.displacement_size != 0) deciding_bytes = shape.displacement_offset;

  auto root = reinterpret_cast<Child>(&root_);
  Child* child = &root;
  for (const uint8_t byte : bytes.first(deciding_bytes)) {
    for (const int half : {byte >> 4, byte & 15}) {
      if (*child == 0) *child = reinterpret_cast<Child>(&nodes_.emplace_back());
      child = &reinterpret_cast<Node*>(*child)->children[half];
    }
  }
  *child = reinterpret_cast<Child>(&shape) + 1;
  return &shape;
}

}  // namespace whittle::x86
