#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace whittle {

/// A .gopclntab of Go 1.20 with only what names functions. They take 16 bytes each, from `text_start` on.
inline std::string go_table(const std::vector<std::string>& functions, uint64_t text_start) {
  constexpr uint32_t function_size = 16;
  constexpr uint64_t header_size = 72;
  const auto count = static_cast<uint32_t>(functions.size());
  const uint32_t index_size = ((2 * count) + 1) * sizeof(uint32_t);
  std::string names;
  std::string index;
  std::string descriptions;
  for (uint32_t function = 0; function < count; ++function) {
    const uint32_t start = function * function_size;
    append_fixed(index, std::array{start, static_cast<uint32_t>(index_size + descriptions.size())});
    append_fixed(descriptions, std::array{start, static_cast<uint32_t>(names.size())});
    names += functions[function] + '\0';
  }
  append_fixed(index, count * function_size);

  std::string header("\xf1\xff\xff\xff\0\0\x01\x08",
                     8);  // The magic number, and the sizes of an instruction and a pointer.
  append_fixed(header, std::array<uint64_t, 8>{count, 0, text_start, header_size, 0, 0, 0, header_size + names.size()});
  return header + names + index + descriptions;
}

}  // namespace whittle
