#pragma once

// The memory in which the models of engine/models run. A run that only counts has none of it.

#include <vector>

#include "engine/models/trace_player.h"
#include "engine/runtime/arena/place_table.h"

namespace whittle::models {
class CallCache;
}  // namespace whittle::models

namespace whittle::engine {

/// One thread's trace buffer, and the models that it is played through.
class Simulation final : models::ModelMemory {
 public:
  Simulation(const models::CallNodeStore& call_nodes, bool on_huge_page);

  [[nodiscard]] trace::Entry* buffer() const { return buffer_; }
  /// Translated code looks ahead of its cursor, and faults here when the buffer is nearly full.
  [[nodiscard]] bool is_end_of_buffer(Address address) const;
  models::TracePlayer& player() { return player_; }
  /// Null unless translated code follows calls by itself. If it does, it writes no trace.
  [[nodiscard]] models::CallCache* call_cache() const { return call_cache_; }

  /// Moves the open call path into the nodes of the child's own space.
  void after_fork();

 private:
  void* take_pages(size_t bytes) override;
  void zero_pages(void* pages, size_t bytes) override;

  trace::Entry* const buffer_;
  /// What is left of a huge page. The caches' tables are used at random, and with the usual geometry all fit in one.
  std::span<std::byte> huge_page_;
  const models::CallNodeStore call_nodes_;
  models::TracePlayer player_;
  models::CallCache* const call_cache_;
};

/// The simulations of an address space. One whose thread has ended serves the next, and keeps its call paths.
class Simulations : public EndedByExec {
 public:
  Simulations(LogWriter& log, const PlaceTable& places);
  /// The idle ones have call trees that are numbered in the parent's nodes, so the child forgets them.
  void after_fork(const Clone& clone);

  /// Null where the run only counts.
  Simulation* take();
  void give_back(Simulation* simulation);

  /// Logs what the paths have gained since their costs were last saved.
  void log_call_costs(uint32_t phase);
  void save_call_costs() { call_nodes_.save_costs(saved_call_costs_); }
  /// As they were last saved, or else to zero.
  void restore_call_costs() const { call_nodes_.restore_costs(saved_call_costs_); }

 private:
  void map_call_nodes();

  LogWriter& log_;
  const PlaceTable& places_;
  models::CallNodeStore call_nodes_{};
  std::vector<int64_t> saved_call_costs_;
  std::vector<Simulation*> idle_;
  unsigned created_ = 0;
};

}  // namespace whittle::engine
