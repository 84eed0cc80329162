#pragma once

#include <atomic>
#include <span>

#include "engine/protocol/counters.h"
#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/parts.h"

namespace whittle::engine {

/// What each counter means; every bank of the address space has them all. The table only grows and never moves, so it
/// may be read without a lock. The launcher builds the same table from the log.
class CounterTable : public KeptByFork, public EndedByExec {
 public:
  /// Starts with the counters of system calls.
  CounterTable();

  /// Returns the number of the first.
  uint32_t add(std::span<const protocol::CounterMeaning> meanings);

  [[nodiscard]] uint32_t size() const { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] std::span<const protocol::CounterMeaning> meanings() const { return {meanings_, size()}; }

 private:
  protocol::CounterMeaning* const meanings_ = reserve_array<protocol::CounterMeaning>(protocol::max_counters);
  std::atomic<uint32_t> size_ = 0;
};

}  // namespace whittle::engine
