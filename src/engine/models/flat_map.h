#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace whittle::models {

/// A hash table for the runtime, which cannot link Abseil. No key may be 0.
template <typename Value>
class FlatMap {
 public:
  /// Null where there is none. Valid until the next change.
  Value* find(uint64_t key) {
    Entry& entry = entries_[position_of(key)];
    return entry.key == 0 ? nullptr : &entry.value;
  }

  /// Adds a default value where there is none.
  Value& operator[](uint64_t key) {
    if (2 * (size_ + 1) > entries_.size()) grow();
    Entry& entry = entries_[position_of(key)];
    if (entry.key == 0) {
      entry = {key};
      ++size_;
    }
    return entry.value;
  }

  /// The key must be there. Later entries move up, so that no search meets a hole before its key.
  void erase(uint64_t key) {
    size_t hole = position_of(key);
    for (size_t next = after(hole); entries_[next].key != 0; next = after(next)) {
      const size_t mask = entries_.size() - 1;
      if (((next - home_of(entries_[next].key)) & mask) < ((next - hole) & mask)) continue;
      entries_[std::exchange(hole, next)] = entries_[next];
    }
    entries_[hole].key = 0;
    --size_;
  }

 private:
  struct Entry {
    uint64_t key = 0;
    Value value{};
  };

  [[nodiscard]] size_t home_of(uint64_t key) const {
    return key * 0x9e37'79b9'7f4a'7c15 >> (64 - std::countr_zero(entries_.size()));
  }
  [[nodiscard]] size_t after(size_t position) const { return (position + 1) & (entries_.size() - 1); }
  [[nodiscard]] size_t position_of(uint64_t key) const {
    size_t position = home_of(key);
    while (entries_[position].key != 0 && entries_[position].key != key) position = after(position);
    return position;
  }

  void grow() {
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
      if (entry.key != 0) entries_[position_of(entry.key)] = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(16);
  size_t size_ = 0;
};

}  // namespace whittle::models
