#include "engine/runtime/arena/log_writer.h"

#include "engine/runtime/arena/arena_file.h"

namespace whittle::engine {

using protocol::log_chunk_bytes;
using protocol::SpaceHeader;

void LogWriter::enter(uint32_t space) {
  header_ = static_cast<SpaceHeader*>(map_arena(protocol::space_offset(space), sizeof(SpaceHeader), header_));
  header_->pid = static_cast<int32_t>(kernel(SYS_getpid));
  header_->parent = space_;
  header_->parent_log_bytes = written_;
  header_->state = SpaceHeader::running;
  space_ = space;
  written_ = 0;
  map_chunk(0);
}

void LogWriter::map_chunk(uint64_t start) {
  if (protocol::log_offset + start == protocol::space_bytes) {
    refuse("the program has had some ten billion pieces of code translated; measure a shorter run");
  }
  const uint64_t offset = protocol::space_offset(space_) + protocol::log_offset + start;
  chunk_ = static_cast<std::byte*>(map_arena(offset, log_chunk_bytes, chunk_));
  chunk_start_ = start;
}

std::byte* LogWriter::make_room(size_t bytes) {
  const uint64_t used = written_ - chunk_start_;
  if (used + bytes <= log_chunk_bytes) return chunk_ + used;
  if (bytes > log_chunk_bytes) invariant_broken("a record is too long");
  if (used < log_chunk_bytes) {
    const protocol::Record padding{protocol::RecordType::padding, static_cast<uint32_t>(log_chunk_bytes - used)};
    std::memcpy(chunk_ + used, &padding, sizeof padding);
    publish(padding.bytes);
  }
  map_chunk(chunk_start_ + log_chunk_bytes);
  return chunk_;
}

void LogWriter::discard_written() const {
  discard_arena(protocol::space_offset(space_) + protocol::log_offset, chunk_start_);
}

void LogWriter::publish(size_t bytes) {
  written_ += bytes;
  header_->log_bytes.store(written_, std::memory_order_release);
}

}  // namespace whittle::engine
