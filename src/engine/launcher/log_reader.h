#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "engine/launcher/shared_arena.h"
#include "engine/protocol/records.h"

namespace whittle::launcher {

/// Copies a space's log out of the arena, and cuts it into records.
class LogReader {
 public:
  struct RawRecord {
    protocol::RecordType type;
    ByteReader bytes;  ///< From the record's first. They are aligned as in the log, and last as long as the reader.
  };

  LogReader(const SharedArena& arena, uint32_t space)
      : arena_(arena), start_(protocol::space_offset(space) + protocol::log_offset) {}

  /// The next record, unless all before the position `end` have been given.
  std::optional<RawRecord> next(uint64_t end);
  /// The position after the last record given.
  [[nodiscard]] uint64_t position() const { return copied_ - unread_.size(); }

 private:
  void copy_more(uint64_t end);

  const SharedArena& arena_;
  uint64_t start_;
  uint64_t copied_ = 0;
  std::vector<std::unique_ptr<char[]>> copies_;
  std::string_view unread_;  ///< The rest of the last copy.
};

}  // namespace whittle::launcher
