#pragma once

// The blocks that one address space has allocated, and the counts of `--heap` by call site.

#include <optional>
#include <span>

#include "engine/models/flat_map.h"
#include "engine/protocol/arena.h"

namespace whittle::models {

class HeapModel {
 public:
  /// A point in the work of one thread.
  struct Moment {
    uint32_t thread = 0;
    int64_t instructions = 0;
  };
  struct Block {
    uint64_t size = 0;
    uint32_t row = 0;
    Moment allocated;
    uint32_t spare = 0;  ///< The bytes that its allocator took from another beyond `size`, as for a header.
  };

  /// Forgets whatever `header` and `rows` held. `on_full` must not return.
  HeapModel(protocol::HeapHeader& header, std::span<protocol::HeapRow> rows, void (*on_full)());

  uint32_t row_for(HeapAction action, const protocol::HeapRow::Path& path);
  void count_call(uint32_t row, uint64_t size);

  /// Makes a block live. Counting the call that allocated it is another step.
  void add_block(Address address, const Block& block);
  /// Nothing for an address at which no block is known to start.
  std::optional<Block> take_block(Address address);
  /// For `free`, which an inlined `delete` may give the address of a header that its `new` put before the block.
  std::optional<Block> take_block_or_header(Address address);

  /// For a block that has been taken.
  void count_end(const Block& block, Moment now);
  void count_resizing(const Block& old, const Block& block);

 private:
  void change_live(const Block& block, int64_t sign);

  protocol::HeapHeader* header_;
  std::span<protocol::HeapRow> rows_;
  void (*on_full_)();
  FlatMap<uint32_t> row_by_hash_;
  FlatMap<Block> blocks_;
  int64_t live_bytes_ = 0;
  uint32_t most_spare_ = 0;
};

}  // namespace whittle::models
