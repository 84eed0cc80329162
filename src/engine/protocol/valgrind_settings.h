#pragma once

// Under `whittle valgrind` the counts go to a file for each process, dump and thread. So the engine keeps them apart in
// stretches: what one thread of one process counted in one phase. A stretch is a region whose name is those three
// numbers, with a space between them. No phase is thrown away, since a request to zero may concern only one thread.

#include <array>
#include <cstdint>

namespace whittle::protocol {

enum class ValgrindTool : uint8_t { none, cachegrind, callgrind };

struct ValgrindSettings {
  ValgrindTool tool = ValgrindTool::none;
  bool separates_threads = false;  ///< Otherwise all threads share their stretches, as thread 0.
  /// Globs, with commas between them, for the programs that run natively even if children are counted.
  std::array<char, 1024> skipped_children{};

  bool operator==(const ValgrindSettings&) const = default;
};

}  // namespace whittle::protocol
