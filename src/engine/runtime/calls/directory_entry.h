#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace whittle::engine {

/// One record of `getdents64`, where it lies.
struct DirectoryEntry {
  static constexpr size_t position_at = 8;
  static constexpr size_t size_at = 16;
  static constexpr size_t name_at = 19;

  char* bytes;

  [[nodiscard]] uint16_t size() const {
    uint16_t size = 0;
    std::memcpy(&size, bytes + size_at, sizeof size);
    return size;
  }
  [[nodiscard]] std::string_view name() const { return bytes + name_at; }
  /// Into a record of the older `getdents`, which is as long and has the type last.
  void make_old_style() const { std::rotate(bytes + name_at - 1, bytes + name_at, bytes + size()); }
  void set_next_position(int64_t position) const { std::memcpy(bytes + position_at, &position, sizeof position); }
};

}  // namespace whittle::engine
