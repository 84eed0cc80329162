#pragma once

// Writes the values of docs/reference/profile-format.md. `ValueReader` has the same members, so that sections.cpp
// describes each layout once for both directions.

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "profile/profile.h"

namespace whittle {

class ValueWriter {
 public:
  explicit ValueWriter(size_t expected_size) { bytes_.reserve(expected_size); }
  ValueWriter(const ValueWriter&) = delete;
  ValueWriter& operator=(const ValueWriter&) = delete;

  /// Numbers, enumerations, strings, and vectors of those.
  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  /// Indexes are stored one higher, so that `no_index` wraps to 0 and takes one byte.
  void index(Index index) { put(Index{index + 1}); }

  /// Stores `number` as its difference from `previous`, which it then replaces.
  void delta(uint32_t number, uint32_t& previous) {
    Row row{room(longest_number_bytes)};
    row.delta(number, previous);
    next_ = row.next;
  }

  template <typename Item>
  void list(const std::vector<Item>& items, auto transfer_item) {
    put(items.size());
    for (const Item& item : items) transfer_item(item);
  }

  /// As `list`, for a long table whose rows have at most `longest_row_bytes`. `transfer_row` gets a `Row` and an item.
  template <typename Item>
  void short_rows(const std::vector<Item>& items, auto transfer_row) {
    constexpr size_t batch_rows = staging_bytes / longest_row_bytes / 2;
    put(items.size());
    for (std::span<const Item> left = items; !left.empty();) {
      const std::span<const Item> batch = left.first(std::min(batch_rows, left.size()));
      Row row{room(batch_rows * longest_row_bytes)};
      for (const Item& item : batch) transfer_row(row, item);
      next_ = row.next;
      left = left.subspan(batch.size());
    }
  }

  template <typename Item>
  void maybe(const std::optional<Item>& item, auto transfer_item) {
    put(item.has_value());
    if (item) transfer_item(*item);
  }

  /// Stores one event after another, as differences, because the instructions of a basic block share their counts.
  void costs(const CostTable& table, size_t events, size_t rows) {
    constexpr size_t batch_rows = staging_bytes / longest_number_bytes / 4;
    const std::span<const Count> counts = table.counts();
    for (size_t event = 0; event < events; ++event) {
      Count previous = 0;
      for (size_t first_row = 0; first_row < rows; first_row += batch_rows) {
        const size_t end = std::min(first_row + batch_rows, rows) * events;
        char* next = room(batch_rows * longest_number_bytes);
        for (size_t at = (first_row * events) + event; at < end; at += events) {
          const Count count = counts[at];
          next = write_leb128(next, zigzag(count - previous));
          previous = count;
        }
        next_ = next;
      }
    }
  }

  /// The text itself comes at the end of the file.
  void source_size(const std::string& text) { put(text.size()); }

  /// All that has been written. The caller may add to it, or change it.
  std::string& bytes() {
    flush();
    return bytes_;
  }

 private:
  static constexpr size_t longest_number_bytes = 10;
  static constexpr size_t longest_row_bytes = 64;
  static constexpr size_t staging_bytes = 16384;

  /// Writes where there is known to be room. As a local variable, its position can stay in a register.
  struct Row {
    char* next;

    void operator()(int64_t number) { next = write_leb128(next, zigzag(number)); }
    void delta(uint32_t number, uint32_t& previous) {
      (*this)(static_cast<int32_t>(number - std::exchange(previous, number)));
    }
    void delta(FileAddress address, FileAddress& previous) {
      (*this)(static_cast<int64_t>(address - std::exchange(previous, address)));
    }
    void instruction(const Site& site) {
      const uint8_t length = site.length;
      *next = static_cast<char>(length);
      std::memcpy(next + 1, site.bytes.data(), site.bytes.size());  // Copying a fixed size is quicker.
      next += 1 + length;
    }
  };

  /// Interleaves negative numbers with positive ones, so that small ones of either sign are short.
  static uint64_t zigzag(int64_t number) {
    return (static_cast<uint64_t>(number) << 1) ^ static_cast<uint64_t>(number >> 63);
  }

  /// Returns the end of what it wrote.
  static char* write_leb128(char* next, uint64_t number) {
    for (; number >= 0x80; number >>= 7) [[unlikely]] {
      *next++ = static_cast<char>(number | 0x80);
    }
    *next = static_cast<char>(number);
    return next + 1;
  }

  void flush() {
    bytes_.append(staged_.data(), next_ - staged_.data());
    next_ = staged_.data();
  }

  /// Where the next `size` bytes can go.
  char* room(size_t size) {
    if (next_ > staged_.data() + (staging_bytes - size)) [[unlikely]] {
      flush();
    }
    return next_;
  }

  template <typename Number>
  void put(const Number& number) {
    if constexpr (std::is_signed_v<Number>) {
      next_ = write_leb128(room(longest_number_bytes), zigzag(number));
    } else {
      next_ = write_leb128(room(longest_number_bytes), static_cast<uint64_t>(number));
    }
  }
  void put(const std::string& text) {
    put(text.size());
    if (text.size() <= staging_bytes) {
      next_ = std::ranges::copy(text, room(text.size())).out;
    } else {
      bytes() += text;
    }
  }
  template <typename Item>
  void put(const std::vector<Item>& items) {
    list(items, [this](const Item& item) { put(item); });
  }

  std::string bytes_;
  /// Numbers gather here first, because appending millions of single bytes to a string is slow.
  std::array<char, staging_bytes> staged_{};
  char* next_ = staged_.data();
};

}  // namespace whittle
