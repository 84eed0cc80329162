#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace whittle::engine {

/// One record of `getdents64`, where it lies.
struct DirectoryEntry {
  static constexpr size_t position_at = 8;
  static constexpr size_t size_at = 16;
  static constexpr size_t type_at = 18;
  static constexpr size_t name_at = 19;

  char* bytes;

  [[nodiscard]] uint16_t size() const {
    uint16_t size = 0;
    std::memcpy(&size, bytes + size_at, sizeof size);
    return size;
  }
  [[nodiscard]] std::string_view name() const { return bytes + name_at; }
  void set_size(uint16_t size) const { std::memcpy(bytes + size_at, &size, sizeof size); }
  void set_next_position(int64_t position) const { std::memcpy(bytes + position_at, &position, sizeof position); }
  /// Turns it into a record of the older `getdents`, which is as long but has the type last.
  void make_old_style() const { std::rotate(bytes + type_at, bytes + name_at, bytes + size()); }
};

inline std::vector<DirectoryEntry> entries_in(std::span<char> records) {
  std::vector<DirectoryEntry> entries;
  for (size_t offset = 0; offset < records.size(); offset += entries.back().size())
    entries.push_back({&records[offset]});
  return entries;
}

}  // namespace whittle::engine
