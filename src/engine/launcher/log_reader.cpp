#include "engine/launcher/log_reader.h"

#include <algorithm>

#include "engine/launcher/damage.h"

namespace whittle::launcher {

using protocol::log_chunk_bytes;

/// No record crosses the end of a chunk, so a copy holds only whole ones.
void LogReader::copy_more(uint64_t end) {
  const uint64_t chunk = copied_ - (copied_ % log_chunk_bytes);
  const size_t size = std::min(end, chunk + log_chunk_bytes) - copied_;
  copy_ = std::make_unique_for_overwrite<char[]>(size);
  char* const copy = copy_.get();
  arena_.read(start_ + copied_, std::as_writable_bytes(std::span(copy, size)));
  unread_ = {copy, size};
  copied_ += size;
  if (copied_ == chunk + log_chunk_bytes) arena_.discard(start_ + chunk, log_chunk_bytes);
}

std::optional<LogReader::RawRecord> LogReader::next(uint64_t end) {
  if (position() >= end) return std::nullopt;
  if (unread_.empty()) copy_more(end);
  require_intact(unread_.size() >= sizeof(protocol::Record), "the size of a record");
  const auto record = ByteReader(unread_).fixed<protocol::Record>();
  require_intact(record.bytes != 0 && record.bytes % 8 == 0 && record.bytes <= unread_.size(), "the size of a record");
  const ByteReader bytes(unread_.substr(0, record.bytes));
  unread_.remove_prefix(record.bytes);
  return RawRecord{record.type, bytes};
}

}  // namespace whittle::launcher
