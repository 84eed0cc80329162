#pragma once

#include <span>

#include "base/bytes.h"
#include "engine/protocol/records.h"
#include "engine/protocol/settings.h"

namespace whittle::launcher {

/// Instructions that follow each other.
struct InstructionRun {
  std::span<const uint8_t> lengths;
  std::span<const uint8_t> bytes;

  /// Removes the instructions that `block` has from the front, and returns them.
  InstructionRun take(const protocol::BlockRecord& block) { return take(block.instructions, block.size); }
  /// The same for those in the first `size` bytes. Throws unless an instruction ends there.
  InstructionRun take_bytes(size_t size);

 private:
  InstructionRun take(size_t instructions, size_t size);
};

/// A fragment's record with its arrays, which point into the reader's copy of the log. Every number in them that refers
/// to the fragment itself, or to an earlier block, is in range.
struct LoggedFragment {
  /// Throws MalformedBytes.
  LoggedFragment(ByteReader bytes, const protocol::Settings& settings);
  /// For a record that the launcher made itself, which needs no checks.
  explicit LoggedFragment(ByteReader bytes);

  protocol::FragmentRecord record;
  std::span<const protocol::FragmentPart> parts;
  std::span<const protocol::BlockRecord> blocks;
  std::span<const protocol::CounterMeaning> meanings;
  std::span<const protocol::Probe> probes;
  InstructionRun code;  ///< Of all the blocks, in their order.

 private:
  void check_code() const;
  void check_edges() const;
  void check_counters(const protocol::Settings& settings) const;
};

}  // namespace whittle::launcher
