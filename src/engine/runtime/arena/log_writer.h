#pragma once

#include <cstring>
#include <span>
#include <string>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/runtime/system/parts.h"

namespace whittle::engine {

/// This address space's own part of the arena: its header, and the log that protocol/records.h describes.
class LogWriter : public EndedByExec {
 public:
  explicit LogWriter(uint32_t space) { enter(space); }
  /// The child gets a space of its own, whose log continues the parent's.
  void after_fork(const Clone& clone) { enter(clone.space); }

  [[nodiscard]] uint32_t space_number() const { return space_; }
  /// A fork leaves it at the same address.
  [[nodiscard]] protocol::SpaceHeader& space_header() const { return *header_; }

  /// Appends a record and then each of `tails`, which are contiguous ranges.
  template <typename Record, typename... Tails>
  void append(Record record, const Tails&... tails) {
    const size_t unpadded = sizeof record + (std::span(tails).size_bytes() + ... + 0);
    record.type = Record::tag;
    record.bytes = static_cast<uint32_t>((unpadded + 7) & ~size_t{7});
    std::byte* next = make_room(record.bytes);
    const auto put = [&next](auto part) {
      std::memcpy(next, part.data(), part.size_bytes());
      next += part.size_bytes();
    };
    put(std::span(&record, 1));
    (put(std::span(tails)), ...);
    publish(record.bytes);
  }
  /// Frees most of the log, for when nobody will read it.
  void discard_written() const;

 private:
  void enter(uint32_t space);
  void map_chunk(uint64_t start);
  std::byte* make_room(size_t bytes);
  void publish(size_t bytes);

  uint32_t space_ = protocol::no_number;
  protocol::SpaceHeader* header_ = nullptr;
  uint64_t written_ = 0;
  std::byte* chunk_ = nullptr;  ///< Only the part of the log that is being written is mapped.
  uint64_t chunk_start_ = 0;
};

/// A tail for `LogWriter::append`.
inline std::span<const char> with_nul(const std::string& text) { return {text.c_str(), text.size() + 1}; }

}  // namespace whittle::engine
