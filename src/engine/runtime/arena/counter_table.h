#pragma once

#include <atomic>
#include <span>

#include "engine/protocol/counters.h"
#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/parts.h"

namespace whittle::engine {

/// What each counter means; every bank of the address space has them all. The table never moves, and shrinks only while
/// all threads are paused, so it may be read without a lock. The launcher builds the same table from the log.
class CounterTable : public KeptByFork, public EndedByExec {
 public:
  CounterTable();
  /// Leaves only the fixed counters.
  void clear() { size_ = protocol::fixed_counters; }

  /// Returns the number of the first.
  uint32_t add(std::span<const protocol::CounterMeaning> meanings);

  [[nodiscard]] uint32_t size() const { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] std::span<const protocol::CounterMeaning> meanings() const { return {meanings_, size()}; }

 private:
  protocol::CounterMeaning* const meanings_ = reserve_array<protocol::CounterMeaning>(protocol::max_counters);
  std::atomic<uint32_t> size_ = 0;
};

}  // namespace whittle::engine
