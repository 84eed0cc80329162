#include "engine/models/heap_model.h"

#include <algorithm>
#include <functional>

namespace whittle::models {

HeapModel::HeapModel(protocol::HeapHeader& header, std::span<protocol::HeapRow> rows, void (*on_full)())
    : header_(&header), rows_(rows), on_full_(on_full) {
  header.rows = 0;
  header.peak = 0;
}

// A path ends at its first 0, and is mostly short. One whose hash is taken goes on to the next hash.
uint32_t HeapModel::row_for(HeapAction action, const protocol::HeapRow::Path& path) {
  auto hash = static_cast<uint64_t>(action);
  size_t length = 0;
  for (; length < path.size() && path[length] != 0; ++length) {
    hash = (std::rotl(hash, 24) + path[length]) * 0xff51'afd7'ed55'8ccd;
  }
  const auto is_same = [&](const protocol::HeapRow& row) {
    const bool ends_there = length == path.size() || row.path[length] == 0;
    return row.action == action && ends_there &&
           std::equal(path.begin(), path.begin() + length, row.path.begin(), std::equal_to());
  };
  for (hash |= 1; const uint32_t* const row = row_by_hash_.find(hash); hash += 2) {
    if (is_same(rows_[*row])) return *row;
  }
  const uint32_t row = header_->rows;
  if (row >= rows_.size()) on_full_();
  rows_[row] = {{}, action, header_->peak_number};
  std::copy_n(path.begin(), length, rows_[row].path.begin());
  header_->rows = row + 1;
  return row_by_hash_[hash] = row;
}

void HeapModel::count_call(uint32_t row, uint64_t size) {
  HeapCounts& counts = rows_[row].counts;
  ++counts.calls;
  counts.bytes += static_cast<int64_t>(size);
  ++counts.calls_by_size[size_class_of(size)];
}

void HeapModel::change_live(const Block& block, int64_t sign) {
  protocol::HeapRow& row = rows_[block.row];
  if (std::exchange(row.peak_number, header_->peak_number) != header_->peak_number) {
    row.counts.blocks_at_peak = row.counts.blocks_left;
    row.counts.bytes_at_peak = row.counts.bytes_left;
  }
  row.counts.blocks_left += sign;
  row.counts.bytes_left += sign * static_cast<int64_t>(block.size);
  live_bytes_ += sign * static_cast<int64_t>(block.size);
}

void HeapModel::add_block(Address address, const Block& block) {
  // An allocator can free blocks in ways that are not watched, such as all of an arena at once.
  take_block(address);
  blocks_[value(address)] = block;
  most_spare_ = std::max(most_spare_, block.spare);
  change_live(block, 1);
  if (live_bytes_ < header_->peak) return;
  header_->peak = live_bytes_;
  ++header_->peak_number;
}

std::optional<HeapModel::Block> HeapModel::take_block(Address address) {
  const Block* const found = address == Address::null ? nullptr : blocks_.find(value(address));
  if (found == nullptr) return std::nullopt;
  const Block block = *found;
  blocks_.erase(value(address));
  change_live(block, -1);
  return block;
}

std::optional<HeapModel::Block> HeapModel::take_block_or_header(Address address) {
  constexpr uint32_t longest_header = 128;
  if (const std::optional<Block> block = take_block(address)) return block;
  for (uint32_t header = 8; header <= std::min(most_spare_, longest_header); header += 8) {
    const Block* const found = blocks_.find(value(address + header));
    if (found != nullptr && found->spare >= header) return take_block(address + header);
  }
  return std::nullopt;
}

void HeapModel::count_end(const Block& block, Moment now) {
  const bool is_soon = now.instructions - block.allocated.instructions <= short_life_instructions;
  if (now.thread == block.allocated.thread && is_soon) ++rows_[block.row].counts.short_lived;
}

void HeapModel::count_resizing(const Block& old, const Block& block) {
  if (block.size <= old.size) return;
  ++rows_[block.row].counts.regrown;
  rows_[block.row].counts.bytes_added += static_cast<int64_t>(block.size - old.size);
}

}  // namespace whittle::models
