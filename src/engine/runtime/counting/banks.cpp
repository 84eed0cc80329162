#include "engine/runtime/counting/banks.h"

#include <algorithm>

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

constexpr size_t near_bank_bytes = RUNTIME_END - NEAR_COUNTERS;

uint64_t offset_in_arena(uint32_t space, uint32_t bank) {
  return protocol::space_offset(space) + protocol::bank_offset(bank);
}

}  // namespace

void Banks::after_fork(const Clone& /*clone*/) {
  for (const Bank& bank : all_) {
    kernel(SYS_munmap, address_of(bank.counters) - page_bytes, page_bytes + protocol::bank_bytes);
  }
  all_.clear();
  idle_.clear();
}

Bank Banks::add_bank(uint32_t phase) {
  const auto number = static_cast<uint32_t>(all_.size());
  if (number == protocol::max_banks) {
    refuse("the program has over 30,000 combinations of live thread, region and dump; use fewer region names");
  }
  std::byte* const counters = reserve_array<std::byte>(page_bytes + protocol::bank_bytes) + page_bytes;
  map_arena(offset_in_arena(log_.space_number(), number), protocol::bank_bytes, counters);
  return all_.emplace_back(Bank{number, reinterpret_cast<int64_t*>(counters), phase});
}

Lease Banks::lease(uint32_t process, uint32_t thread, uint32_t region, uint32_t phase) {
  protocol::Totals before{};
  Bank bank;
  if (const auto idle = std::ranges::find(idle_, phase, &Bank::phase); idle != idle_.end()) {
    bank = *idle;
    idle_.erase(idle);
    const std::span meanings = counters_.meanings();
    for (size_t counter = 0; counter < meanings.size(); ++counter)
      meanings[counter].add_to(before, bank.counters[counter]);
  } else {
    bank = add_bank(phase);
  }
  log_.append(protocol::LeaseRecord{{}, bank.number, process, thread, region, phase, before});
  return {bank, region, before[index("Ir"_event)]};
}

NearBank::NearBank(uint32_t space, const CounterTable& counters)
    : counters_(counters), space_(space), is_in_use_(settings().uses(protocol::Optimisation::near_counters)) {}

void NearBank::after_fork(const Clone& clone) {
  space_ = clone.space;
  shown_ = protocol::no_number;
  changes_ = 0;
}

bool NearBank::is_outgrown() const {
  // Each change costs a page fault for every page of counters that is then used.
  constexpr unsigned most_changes = 256;
  constexpr size_t room_for_a_fragment = 100'000;
  constexpr size_t most_counters = (near_bank_bytes / sizeof(int64_t)) - room_for_a_fragment;
  return is_in_use_ && (changes_ > most_changes || counters_.size() > most_counters);
}

void NearBank::end() {
  is_in_use_ = false;
  // Should any old translation run after all, it faults, rather than count into the wrong bank.
  kernel(SYS_mprotect, NEAR_COUNTERS, near_bank_bytes, PROT_NONE);
}

int64_t* NearBank::view_of(const Bank& bank) {
  if (!is_in_use_) return bank.counters;
  auto* const view = reinterpret_cast<int64_t*>(NEAR_COUNTERS);
  if (shown_ != bank.number) {
    map_arena(offset_in_arena(space_, bank.number), near_bank_bytes, view);
    shown_ = bank.number;
    ++changes_;
  }
  return view;
}

}  // namespace whittle::engine
