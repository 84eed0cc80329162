#include "engine/runtime/counting/banks.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/code_cache.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/simulate/simulation.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

protocol::CounterMeaning* const meanings = reserve_array<protocol::CounterMeaning>(protocol::max_counters);
std::atomic<uint32_t> counters_in_use = 0;
std::vector<Bank> all_banks;
/// A bank is not cleared for its next thread: the log says what it held by then.
std::vector<Bank> idle_banks;

struct NearBank {
  static constexpr size_t bytes = RUNTIME_END - NEAR_COUNTERS;
  /// Each costs a page fault for every page of counters that is then used.
  static constexpr unsigned most_changes = 256;

  bool in_use = false;
  uint32_t shown = protocol::no_number;
  unsigned changes = 0;
} near_bank;

/// Where the thread is to see the bank's counters.
int64_t* view_of(const Bank& bank) {
  if (!near_bank.in_use) return bank.counters;
  auto* const view = reinterpret_cast<int64_t*>(NEAR_COUNTERS);
  if (std::exchange(near_bank.shown, bank.number) != bank.number) {
    arena::map(protocol::space_offset(arena::space_number()) + protocol::bank_offset(bank.number), NearBank::bytes,
               view);
    ++near_bank.changes;
  }
  return view;
}

protocol::Totals totals(const Bank& bank) {
  protocol::Totals sums{};
  for (uint32_t counter = 0; counter < counters_in_use; ++counter)
    meanings[counter].add_to(sums, bank.counters[counter]);
  return sums;
}

Bank new_bank(uint32_t phase) {
  const auto number = static_cast<uint32_t>(all_banks.size());
  if (number == protocol::max_banks) {
    refuse("the program has over 30,000 combinations of live thread, region and dump; use fewer region names");
  }
  std::byte* counters = reserve_array<std::byte>(page_bytes + protocol::bank_bytes) + page_bytes;
  arena::map(protocol::space_offset(arena::space_number()) + protocol::bank_offset(number), protocol::bank_bytes,
             counters);
  return all_banks.emplace_back(Bank{number, reinterpret_cast<int64_t*>(counters), phase});
}

Lease take_lease(const Thread& thread, uint32_t region, uint32_t phase) {
  const auto idle = std::ranges::find(idle_banks, phase, &Bank::phase);
  const Bank bank = idle == idle_banks.end() ? new_bank(phase) : *idle;
  const protocol::Totals before = idle == idle_banks.end() ? protocol::Totals{} : totals(bank);
  if (idle != idle_banks.end()) idle_banks.erase(idle);
  arena::log(protocol::LeaseRecord{{}, bank.number, thread.process->id, thread.number, region, phase, before});
  return {bank, region, before[index("Ir"_event)]};
}

bool should_count(const Thread& thread) {
  const ThreadCounting& counting = thread.counting;
  const bool in_choice = !counting.regions.empty() && counting.regions.back().choice != protocol::no_number;
  return thread.process->counting.selected && thread.process->counting.started && counting.collecting &&
         (in_choice || arena::settings().regions[0] == '\0');
}

/// Takes the slots along.
void move_gs_base(Thread& thread, int64_t* to) {
  constexpr size_t words = SLOT_BYTES / sizeof(int64_t);
  const int64_t* const from = std::exchange(thread.counting.counters, to);
  if (from == to) return;
  std::copy_n(from - words, words, to - words);
  set_gs_base(as_word(to));
}

}  // namespace

uint32_t counter_count() { return counters_in_use; }

uint32_t add_counters(std::span<const protocol::CounterMeaning> added) {
  const uint32_t first = counters_in_use;
  if (first + added.size() > protocol::max_counters) {
    refuse("the program ran more code than 16 million counters can describe; measure a shorter run");
  }
  std::ranges::copy(added, meanings + first);
  counters_in_use.store(first + added.size(), std::memory_order_release);
  return first;
}

void return_banks(Thread& thread) {
  for (const Lease& lease : thread.counting.leases) idle_banks.push_back(lease.bank);
  thread.counting.leases.clear();
}

void abandon_banks(Thread& thread) {
  move_gs_base(thread, thread.counting.spare_slots.end());
  near_bank = {.in_use = near_bank.in_use};
  thread.counting.leases.clear();
  for (const Bank& bank : all_banks)
    kernel(SYS_munmap, as_word(bank.counters) - page_bytes, page_bytes + protocol::bank_bytes);
  all_banks.clear();
  idle_banks.clear();
}

void start_slots(Thread& thread) {
  thread.counting.counters = thread.counting.spare_slots.end();
  set_gs_base(as_word(thread.counting.counters));
  Slot<SLOT_THREAD>::set(as_word(&thread));
  Slot<SLOT_FS_BASE>::set(fs_base());
  if (thread.simulation != nullptr) thread.simulation->attach();
}

void choose_bank(Thread& thread) {
  ThreadCounting& counting = thread.counting;
  if (thread.simulation != nullptr && !counting.leases.empty()) thread.simulation->catch_up(thread);
  counting.counted = should_count(thread);
  const uint32_t phase = counting.counted ? thread.process->counting.phase : protocol::no_number;
  const uint32_t region =
      counting.counted && !counting.regions.empty() ? counting.regions.back().region : protocol::no_number;
  const auto fits = [&](const Lease& lease) { return lease.region == region && lease.bank.phase == phase; };
  counting.current = std::ranges::find_if(counting.leases, fits) - counting.leases.begin();
  if (counting.current == counting.leases.size()) {
    const Holding holding(space_lock);
    counting.leases.push_back(take_lease(thread, region, phase));
  }
  Lease& lease = counting.leases[counting.current];
  lease.used = true;
  move_gs_base(thread, view_of(lease.bank));
}

void start_near_bank() { near_bank.in_use = true; }

bool has_outgrown_near_bank() {
  constexpr size_t most_counters = (NearBank::bytes / sizeof(int64_t)) - 100'000;  // Leaves room for a fragment.
  return near_bank.in_use && (near_bank.changes > NearBank::most_changes || counters_in_use > most_counters);
}

void vacate_near_bank(Thread& thread) {
  move_gs_base(thread, thread.counting.leases[thread.counting.current].bank.counters);
}

void end_near_bank(Thread& thread) {
  if (!near_bank.in_use) return;
  near_bank.in_use = false;
  vacate_near_bank(thread);
  kernel(SYS_mprotect, NEAR_COUNTERS, NearBank::bytes, PROT_NONE);
  const Holding holding(space_lock);
  forget_near_counters();
}

Event event_of(uint32_t counter) { return meanings[counter].event; }

void count(Thread& thread, uint32_t counter, int64_t steps) {
  thread.counting.counters[counter] += steps;
  if (thread.simulation != nullptr) thread.simulation->counted(thread, meanings[counter], steps);
}

int64_t instructions_executed(Thread& thread) {
  ThreadCounting& counting = thread.counting;
  const uint32_t in_use = counters_in_use;
  for (Lease& lease : counting.leases) {
    if (!lease.used) continue;
    int64_t total = 0;
    for (uint32_t counter = protocol::system_call_counters; counter < in_use; ++counter) {
      const protocol::CounterMeaning meaning = meanings[counter];
      total += lease.bank.counters[counter] * (meaning.event == "Ir"_event ? meaning.weight : 0);
    }
    counting.instructions += total - lease.instructions_seen;
    lease.instructions_seen = total;
    lease.used = &lease == &counting.leases[counting.current];
  }
  return counting.instructions;
}

}  // namespace whittle::engine
