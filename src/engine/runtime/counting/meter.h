#pragma once

#include <ucontext.h>

#include <optional>
#include <span>

#include "engine/runtime/counting/banks.h"
#include "engine/runtime/counting/recount_debt.h"
#include "engine/runtime/counting/simulation.h"
#include "engine/runtime/system/registers.h"
#include "engine/runtime/system/thread_slots.h"

namespace whittle::engine {

struct CallEvent;

/// Everything that one thread counts into: its banks, its slots and its simulation. Only the thread itself uses it,
/// unless that is stopped.
class Meter : public NotInherited, public EndedByExec {
 public:
  /// The child keeps its models warm, but must lease banks of its own. The meter must have been vacated.
  void after_fork(const Clone& clone);

  void equip(const CounterTable& counter_table, Simulation* simulation);
  /// Points the GS base of the thread that calls it at this meter's slots.
  void attach();
  /// Gives up the banks and the simulation, of a thread that will count no more.
  void hand_in(Banks& banks, Simulations& simulations);

  // ---- Banks ----

  [[nodiscard]] bool has_lease(uint32_t region, uint32_t phase) const;
  void add_lease(const Lease& lease);
  /// Gives up the banks of the process's earlier phases, once there are many. The one in use stays.
  void retire_ended_phases(uint32_t phase, Banks& banks);
  /// Counts into the bank of that lease from now on.
  void switch_to(uint32_t region, uint32_t phase, NearBank& near_bank);
  /// Leaves the thread with slots but no bank, until the next `switch_to`.
  void vacate();

  /// These two go around a clearing of the code cache, after which the counters mean other things. The thread keeps
  /// only the lease that it is using.
  void settle_counts(Banks& banks);
  void renew_lease(Banks& banks);

  // ---- Counts ----

  /// Whether the current bank's counts are kept.
  [[nodiscard]] bool is_counted() const { return is_counted_; }
  /// Steps a counter on the program's behalf.
  void count(uint32_t counter, int64_t steps);
  /// A signal has cut short a `rep` instruction, whose counter was charged for `left` iterations too many.
  void give_back_iterations(uint32_t counter, uint64_t left, const Registers& registers);
  /// All that the thread has executed, counted or not. Without a running total this is a recount, which takes time in
  /// proportion to the code translated. With one, any thread that holds the space lock may ask at any time.
  int64_t instructions_executed();
  [[nodiscard]] uint32_t counter_count() const { return counter_table_->size(); }
  [[nodiscard]] uint32_t bank_number() const { return leases_[current_lease_].bank.number; }
  [[nodiscard]] std::span<const int64_t> counters() const { return {counters_, counter_count()}; }
  RecountDebt& recount_debt() { return recount_debt_; }

  /// All code that the thread runs from now on keeps a running total. Its counts so far must be settled.
  void use_running_total();
  [[nodiscard]] bool has_running_total() const { return total_origin_.has_value(); }

  // ---- The simulation, if there is one ----

  /// Plays what is in the trace, or hands the open cached calls to the call tree.
  void catch_up();
  /// For a fault in translated code: if it only means that the trace is full, empties that and returns true.
  bool empty_trace_if_full(Address fault_address, std::span<greg_t> registers);

  /// These two go around each stay in the code cache, where the cache's tests occupy four registers.
  void reserve_registers(Registers& registers);
  void release_registers(Registers& registers);
  /// Only where caches are simulated.
  [[nodiscard]] const models::CacheTables& cache_tables() const { return *cache_tables_; }

  /// The thread has been counted as calling the function that it is about to start again.
  void take_back_call();
  /// The call tree, with the whole open path; null without `--calls`.
  models::CallTree* current_call_tree();
  /// Brings all of its nodes' calls and costs up to date.
  void settle_call_paths();
  /// Does what translated code could not do for the call cache.
  void follow(const CallEvent& event, Address stack_pointer);

 private:
  class OpenCallCache;

  [[nodiscard]] int64_t& slot(int offset) const { return counters_[offset / static_cast<int>(sizeof(int64_t))]; }
  void give_back_leases(Banks& banks);
  void move_gs_base(int64_t* to);
  void recount();
  int64_t running_total();
  void restart_call_cache();
  void hand_over_calls();
  void charge_call_path(Event event, int64_t cost);

  const CounterTable* counter_table_ = nullptr;
  Simulation* simulation_ = nullptr;
  models::CacheTables* cache_tables_ = nullptr;
  models::CallCache* call_cache_ = nullptr;

  SpareSlots spare_slots_;
  int64_t* counters_ = spare_slots_.base();  ///< The thread's GS base.
  std::vector<Lease> leases_;
  std::map<std::pair<uint32_t, uint32_t>, size_t> lease_numbers_;  ///< By region and phase.
  size_t current_lease_ = 0;
  uint32_t phase_at_retiring_ = protocol::no_number;
  bool is_counted_ = false;
  int64_t instructions_ = 0;  ///< At the last recount.
  RecountDebt recount_debt_;
  std::optional<int64_t> total_origin_;  ///< The running total less the instructions executed.
};

}  // namespace whittle::engine
