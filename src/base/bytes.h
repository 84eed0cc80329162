#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace whittle {

/// Thrown by `ByteReader`. Whoever knows which file the bytes came from turns it into an error or a warning.
class MalformedBytes : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads little-endian and LEB128 values, and never past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] size_t left() const { return rest_.size(); }
  [[nodiscard]] const char* position() const { return rest_.data(); }

  std::string_view take(uint64_t length) {
    if (length > rest_.size()) throw MalformedBytes("it ends too early");
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  template <typename Value>
  Value fixed() {
    Value value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  uint8_t byte() { return fixed<uint8_t>(); }

  uint64_t leb128() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint8_t next = byte();
      value |= uint64_t{next & 0x7fU} << shift;
      if (next < 0x80) return value;
    }
    throw MalformedBytes("a number is too long");
  }

  int64_t signed_leb128() {
    const size_t before = left();
    const uint64_t value = leb128();
    const size_t bits = 7 * (before - left());
    return bits >= 64 ? static_cast<int64_t>(value) : static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
  }

  std::string_view until_nul() {
    const std::string_view text = take(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }

 private:
  std::string_view rest_;
};

inline ByteReader reader_at(std::string_view bytes, uint64_t offset) {
  ByteReader reader(bytes);
  reader.take(offset);
  return reader;
}

inline void append_leb128(std::string& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

template <typename Value>
void append_fixed(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace whittle
