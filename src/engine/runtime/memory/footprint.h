#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "engine/runtime/memory/layout.h"
#include "engine/runtime/system/parts.h"

namespace whittle::engine {

constexpr AddressRange all_memory{Address::null, layout::user_end};

/// At least all of the program's memory that one system call may write to, remap, or need to find writable.
class Footprint {
 public:
  static Footprint everything() {
    Footprint footprint;
    footprint.ranges_[footprint.count_++] = all_memory;
    return footprint;
  }

  /// Takes any numbers. Once there is no room, the last range grows to hold the new one.
  void add(Address begin, uint64_t size) {
    if (size == 0 || begin >= all_memory.end) return;
    const Address end = begin + std::min<uint64_t>(size, all_memory.end - begin);
    if (count_ < ranges_.size()) {
      ranges_[count_++] = {begin, end};
    } else {
      ranges_.back() = {std::min(begin, ranges_.back().begin), std::max(end, ranges_.back().end)};
    }
  }

  [[nodiscard]] std::span<const AddressRange> ranges() const { return {ranges_.data(), count_}; }
  [[nodiscard]] bool is_everything() const { return count_ != 0 && ranges_[0] == all_memory; }
  [[nodiscard]] bool overlaps(AddressRange range) const {
    return std::ranges::any_of(ranges(), [&](AddressRange own) { return own.overlaps(range); });
  }

 private:
  std::array<AddressRange, 6> ranges_{};
  size_t count_ = 0;
};

/// What a thread's system call under way keeps from being guarded. Only that thread changes it. Another may read it
/// half changed, but then the new call has yet to lift the guards in its way.
struct MemoryClaim : KeptByFork, NotInherited, EndedByExec {
  Footprint footprint;
  std::atomic<bool> has_footprint = false;
  std::atomic<uint32_t> claims_on_everything = 0;

  [[nodiscard]] bool overlaps(AddressRange range) const {
    return claims_on_everything != 0 || (has_footprint && footprint.overlaps(range));
  }
};

}  // namespace whittle::engine
