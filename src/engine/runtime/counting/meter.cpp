#include "engine/runtime/counting/meter.h"

#include <algorithm>
#include <atomic>

#include "engine/runtime/system/settings.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

void Meter::after_fork(const Clone& /*clone*/) {
  leases_.clear();
  lease_numbers_.clear();
  instructions_ = 0;
  recount_debt_ = {};
  if (has_running_total()) total_origin_ = running_total();
  if (simulation_ != nullptr) simulation_->after_fork();
  if (call_cache_ != nullptr) restart_call_cache();
}

void Meter::equip(const CounterTable& counter_table, Simulation* simulation) {
  counter_table_ = &counter_table;
  simulation_ = simulation;
  if (simulation == nullptr) return;
  slot(SLOT_TRACE_CURSOR) = static_cast<int64_t>(as_word(simulation->buffer()));
  if (models::FirstLevel* first_level = simulation->player().first_level()) cache_tables_ = &first_level->tables();
  call_cache_ = simulation->call_cache();
  if (call_cache_ != nullptr) restart_call_cache();
}

void Meter::attach() { set_gs_base(as_word(counters_)); }

void Meter::hand_in(Banks& banks, Simulations& simulations) {
  give_back_leases(banks);
  call_cache_ = nullptr;
  simulations.give_back(std::exchange(simulation_, nullptr));
}

// ---- Banks ----

bool Meter::has_lease(uint32_t region, uint32_t phase) const { return lease_numbers_.contains({region, phase}); }

void Meter::add_lease(const Lease& lease) {
  lease_numbers_.emplace(std::pair(lease.tenant.region, lease.bank.phase), leases_.size());
  leases_.push_back(lease);
}

void Meter::retire_ended_phases(uint32_t phase, Banks& banks) {
  constexpr size_t many = 64;
  if (leases_.size() < many || std::exchange(phase_at_retiring_, phase) == phase) return;
  if (settings().hermetic) instructions_executed();
  const int64_t* const in_use = leases_[current_lease_].bank.counters;
  lease_numbers_.clear();
  for (const Lease& lease : std::exchange(leases_, {})) {
    const bool goes_on =
        lease.bank.phase == protocol::no_number || (lease.bank.phase & ~protocol::outside_choice) == phase;
    if (lease.bank.counters == in_use) current_lease_ = leases_.size();
    if (goes_on || lease.bank.counters == in_use) {
      add_lease(lease);
    } else {
      banks.retire(lease.bank);
    }
  }
}

void Meter::give_back_leases(Banks& banks) {
  for (const Lease& lease : std::exchange(leases_, {})) banks.give_back(lease);
  lease_numbers_.clear();
}

/// The slots lie below the GS base, so they are copied to the new place.
void Meter::move_gs_base(int64_t* to) {
  if (to == counters_) return;
  std::copy_n(counters_ - SpareSlots::count, SpareSlots::count, to - SpareSlots::count);
  std::atomic_ref(counters_).store(to, std::memory_order_release);
  set_gs_base(as_word(to));
}

void Meter::switch_to(uint32_t region, uint32_t phase, NearBank& near_bank) {
  catch_up();
  current_lease_ = lease_numbers_[{region, phase}];
  is_counted_ = phase < protocol::outside_choice;
  Lease& lease = leases_[current_lease_];
  lease.may_have_grown = true;
  move_gs_base(near_bank.view_of(lease.bank));
}

void Meter::vacate() {
  catch_up();
  move_gs_base(spare_slots_.base());
}

void Meter::settle_counts(Banks& banks) {
  catch_up();
  if (settings().hermetic) instructions_executed();
  if (counters_ == spare_slots_.base()) return give_back_leases(banks);
  const Lease in_use = leases_[current_lease_];
  leases_.erase(leases_.begin() + static_cast<ptrdiff_t>(current_lease_));
  give_back_leases(banks);
  add_lease(in_use);
  current_lease_ = 0;
}

void Meter::renew_lease(Banks& banks) {
  for (Lease& lease : leases_) lease = banks.renew(lease);
}

// ---- Counts ----

void Meter::count(uint32_t counter, int64_t steps) {
  counters_[counter] += steps;
  if (!has_running_total()) return;
  // As with translated code, work goes to the running totals. The call tree gains all else directly.
  const CounterMeaning meaning = counter_table_->meanings()[counter];
  if (meaning.event == "Ir"_event) {
    slot(SLOT_RUNNING_TOTAL) += steps * meaning.weight;
    slot(SLOT_RUNNING_READS) += steps * meaning.reads;
    slot(SLOT_RUNNING_WRITES) += steps * meaning.writes;
  } else if (settings().calls && meaning.event != Event::none) {
    charge_call_path(meaning.event, steps * meaning.weight);
  }
}

void Meter::give_back_iterations(uint32_t counter, uint64_t left, const Registers& registers) {
  counters_[counter] -= static_cast<int64_t>(left);
  if (!settings().cache_sim && !settings().calls) return;
  if (call_cache_ != nullptr) return charge_call_path("Rep"_event, slot(SLOT_REPEATS) - static_cast<int64_t>(left));
  catch_up();
  simulation_->player().finish_string(registers.address(x86::Reg::rsi), registers.address(x86::Reg::rdi));
}

int64_t Meter::instructions_executed() {
  // Another thread may ask while this one runs. If it is held up between two parts, their sum can be far too high.
  if (total_origin_) return std::min(running_total(), running_total()) - *total_origin_;
  recount();
  return instructions_;
}

void Meter::use_running_total() {
  if (!has_running_total()) total_origin_ = running_total() - instructions_;
}

int64_t Meter::running_total() {
  constexpr int word_bytes = sizeof(int64_t);
  // The slots may be moving. Their old place stays mapped, and has a total that was right a moment ago.
  int64_t* const base = std::atomic_ref(counters_).load(std::memory_order_acquire);
  const auto load = [base](int word) { return std::atomic_ref(base[word]).load(std::memory_order_relaxed); };
  int64_t total = load(SLOT_RUNNING_TOTAL / word_bytes);
  for (int part = 0; part < PARTIAL_TOTAL_COUNT; ++part) total += load((SLOT_PARTIAL_TOTALS / word_bytes) + part);
  return total;
}

void Meter::recount() {
  const std::span meanings = counter_table_->meanings();
  for (Lease& lease : leases_) {
    if (!lease.may_have_grown) continue;
    int64_t total = 0;
    for (size_t counter = protocol::fixed_counters; counter < meanings.size(); ++counter) {
      const CounterMeaning meaning = meanings[counter];
      total += lease.bank.counters[counter] * (meaning.event == "Ir"_event ? meaning.weight : 0);
    }
    instructions_ += total - lease.instructions_seen;
    recount_debt_.pay_with(total - lease.instructions_seen);
    recount_debt_.add(static_cast<int64_t>(meanings.size()));
    lease.instructions_seen = total;
    lease.may_have_grown = &lease == &leases_[current_lease_];
  }
}

// ---- The simulation ----

void Meter::catch_up() {
  if (simulation_ == nullptr) return;
  if (call_cache_ != nullptr) return hand_over_calls();
  const trace::Entry* const begin = simulation_->buffer();
  const auto* const end = reinterpret_cast<const trace::Entry*>(slot(SLOT_TRACE_CURSOR));
  slot(SLOT_TRACE_CURSOR) = static_cast<int64_t>(as_word(begin));
  const models::RunningTotals now{as_word(slot(SLOT_RUNNING_TOTAL)), as_word(slot(SLOT_RUNNING_READS)),
                                  as_word(slot(SLOT_RUNNING_WRITES))};
  simulation_->player().play({begin, end}, {counters_, counter_table_->meanings().data(), is_counted_}, now);
}

// The faulting instruction has the old cursor in some register, and will be run again with the new one.
bool Meter::empty_trace_if_full(Address fault_address, std::span<greg_t> registers) {
  if (simulation_ == nullptr || !simulation_->is_end_of_buffer(fault_address)) return false;
  const int64_t old_cursor = slot(SLOT_TRACE_CURSOR);
  catch_up();
  std::ranges::replace(registers, old_cursor, slot(SLOT_TRACE_CURSOR));
  return true;
}

void Meter::reserve_registers(Registers& registers) {
  if (cache_tables_ == nullptr) return;
  for (size_t each = 0; each < reserved::kept_in_tables.size(); ++each) {
    cache_tables_->program_registers[each] = registers[reserved::kept_in_tables[each]];
  }
  Slot<SLOT_PROGRAM_R11>::set(registers[reserved::tables]);
  Slot<SLOT_TABLES>::set(cache_tables_->register_value());
  registers[reserved::tables] = cache_tables_->register_value();
  registers[reserved::clock] = cache_tables_->clock;
}

void Meter::release_registers(Registers& registers) {
  if (cache_tables_ == nullptr) return;
  cache_tables_->clock = registers[reserved::clock];
  for (size_t each = 0; each < reserved::kept_in_tables.size(); ++each) {
    registers[reserved::kept_in_tables[each]] = cache_tables_->program_registers[each];
  }
  registers[reserved::tables] = Slot<SLOT_PROGRAM_R11>::get();
}

void Meter::take_back_call() {
  if (is_counted_ && settings().calls) current_call_tree()->take_back_call();
}

models::CallTree* Meter::current_call_tree() {
  catch_up();
  return simulation_ == nullptr ? nullptr : simulation_->player().call_tree();
}

}  // namespace whittle::engine
