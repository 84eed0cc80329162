#pragma once

#include <memory>
#include <optional>

#include "base/bytes.h"
#include "engine/launcher/shared_arena.h"
#include "engine/protocol/records.h"

namespace whittle::launcher {

using LogCopy = std::shared_ptr<char[]>;

/// Copies a space's log out of the arena, and cuts it into records.
class LogReader {
 public:
  struct RawRecord {
    protocol::RecordType type;
    ByteReader bytes;  ///< From the record's first. They are aligned as in the log, and lie in `copy()`.
  };

  LogReader(const SharedArena& arena, uint32_t space)
      : arena_(arena), start_(protocol::space_offset(space) + protocol::log_offset) {}

  /// The next record, unless all before the position `end` have been given.
  std::optional<RawRecord> next(uint64_t end);
  /// The memory that holds the last record given. The reader lets go of it when it has given all that are there.
  [[nodiscard]] const LogCopy& copy() const { return copy_; }
  /// The position after the last record given.
  [[nodiscard]] uint64_t position() const { return copied_ - unread_.size(); }

 private:
  void copy_more(uint64_t end);

  const SharedArena& arena_;
  uint64_t start_;
  uint64_t copied_ = 0;
  LogCopy copy_;
  std::string_view unread_;  ///< The rest of the copy.
};

}  // namespace whittle::launcher
