#pragma once

// A sorted list of records in a third of their size, for those tables of a piece that every run must load and few read.
//
// Neighbouring records differ in few of their 16-bit words, and by little. So each is stored as a mask of the words
// that differ from the record before, and a byte for each difference; a byte of -128 is followed by all of the word. A
// search starts at a *group*, whose first record follows one of zeros.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace whittle::engine {

/// The records must be in order of their first 32 bits, which are their key.
template <typename Record>
class PackedList {
 public:
  /// `packed` is what `pack` gave, at a multiple of 4.
  explicit PackedList(std::span<const uint8_t> packed) : packed_(packed) {}

  static std::vector<uint8_t> pack(std::span<const Record> records) {
    const size_t group_count = (records.size() + group_size - 1) / group_size;
    std::vector<uint8_t> packed(sizeof(uint32_t) + (group_count * sizeof(Group)));
    packed.reserve(packed.size() + (records.size_bytes() / 2));
    const auto size = static_cast<uint32_t>(records.size());
    std::memcpy(packed.data(), &size, sizeof size);
    Words before{};
    for (size_t number = 0; number < records.size(); ++number) {
      Words words;
      std::memcpy(words.data(), &records[number], sizeof words);
      if (number % group_size == 0) {
        const Group group{words[0] | uint32_t{words[1]} << 16, static_cast<uint32_t>(packed.size())};
        std::memcpy(&packed[sizeof size + (number / group_size * sizeof group)], &group, sizeof group);
        before = {};
      }
      append(packed, before, words);
      before = words;
    }
    return packed;
  }

  [[nodiscard]] uint32_t size() const { return *reinterpret_cast<const uint32_t*>(packed_.data()); }

  /// Shows `visit` the records in order until it returns false. It starts at or before the last one whose key is less
  /// than `key`, or else at the first.
  template <typename Visit>
  void visit_from(uint32_t key, Visit visit) const {
    const std::span groups(reinterpret_cast<const Group*>(packed_.data() + sizeof(uint32_t)),
                           (size() + group_size - 1) / group_size);
    if (groups.empty()) return;
    const size_t group =
        std::max<size_t>(std::ranges::lower_bound(groups, key, {}, &Group::key) - groups.begin(), 1) - 1;
    const uint8_t* next = packed_.data() + groups[group].start;
    Words words{};
    for (size_t number = group * group_size; number < size(); ++number) {
      if (number % group_size == 0) words = {};
      next = apply(next, words);
      if (!visit(std::bit_cast<Record>(words))) return;
    }
  }

 private:
  using Words = std::array<uint16_t, sizeof(Record) / sizeof(uint16_t)>;
  static_assert(sizeof(Words) == sizeof(Record) && sizeof(Record) <= 32);
  static constexpr size_t group_size = 32;
  static constexpr uint8_t whole_word = 0x80;

  struct Group {
    uint32_t key;
    uint32_t start;
  };

  static void append(std::vector<uint8_t>& packed, const Words& before, const Words& words) {
    std::array<uint8_t, 2 + (3 * std::tuple_size_v<Words>)> bytes;
    uint16_t mask = 0;
    size_t size = sizeof mask;
    for (size_t position = 0; position < words.size(); ++position) {
      const auto difference = static_cast<int16_t>(words[position] - before[position]);
      if (difference == 0) continue;
      mask |= 1U << position;
      const bool is_small = difference > INT8_MIN && difference <= INT8_MAX;
      bytes[size++] = is_small ? static_cast<uint8_t>(difference) : whole_word;
      if (is_small) continue;
      std::memcpy(&bytes[size], &words[position], sizeof(uint16_t));
      size += sizeof(uint16_t);
    }
    std::memcpy(bytes.data(), &mask, sizeof mask);
    packed.insert(packed.end(), bytes.begin(), bytes.begin() + size);
  }

  /// Returns where the next record starts.
  static const uint8_t* apply(const uint8_t* next, Words& words) {
    uint16_t mask = 0;
    std::memcpy(&mask, next, sizeof mask);
    for (next += sizeof mask; mask != 0; mask &= mask - 1) {
      uint16_t& word = words[std::countr_zero(mask)];
      if (const uint8_t difference = *next++; difference != whole_word) {
        word += static_cast<int8_t>(difference);
      } else {
        std::memcpy(&word, next, sizeof word);
        next += sizeof word;
      }
    }
    return next;
  }

  std::span<const uint8_t> packed_;
};

}  // namespace whittle::engine
