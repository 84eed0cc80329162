#include "engine/runtime/cache/code_guards.h"

#include <bit>

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/cache/cache_memory.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/nanoseconds.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/system/task_memory.h"
#include "engine/translate/instruments/code_check.h"

namespace whittle::engine {
namespace {

/// Each may take two of the process's mappings.
constexpr uint32_t most_guards = 4096;
/// A guard and its lifting cost about as much as the comparisons of these samples, and one more for so many checks.
constexpr uint32_t least_samples = 8;
constexpr uint32_t checks_worth_a_sample = 64;
/// A guard that lasts less is a setback.
constexpr int64_t worthwhile_nanoseconds = 500'000;
constexpr uint8_t most_setbacks = 10;

/// It must be one store, because another thread may be running the switch.
void set_switch(CacheAddress jump, uint32_t first_bytes) {
  asm volatile("movl %1, (%0)" : : "r"(memory_of(jump)), "r"(first_bytes) : "memory");
}

/// The kernel reads the page, since the signal handler must not fault, and protection keys may deny it the page.
std::optional<uint64_t> digest_of(Address page) {
  std::array<uint64_t, page_bytes / sizeof(uint64_t)> words;
  if (!read_from_task(kernel(SYS_gettid), page, words)) return std::nullopt;
  uint64_t digest = 0;
  for (const uint64_t word : words) digest = std::rotl(digest ^ word, 29) * 0x9e37'79b9'7f4a'7c15;
  return digest;
}

void report_if_changed(Address page, std::optional<uint64_t> digest) {
  const std::optional<uint64_t> now = digest ? digest_of(page) : std::nullopt;
  if (!now || now == digest) return;
  post_notice(header().miscounted,
              {"generated code was changed from outside the run, and its old version may have gone on running; "
               "set WHITTLE_DISABLE=guarded-code"});
}

}  // namespace

bool CodeGuards::may_guard(const Mapping& mapping) const {
  return mapping.backing == Mapping::Backing::anonymous && mapping.is_executable() && !mapping.distrusted &&
         !has_given_up_ && settings().uses(Optimisation::guarded_code);
}

// ---- Checks ----

void CodeGuards::add(std::span<const CheckSwitch> switches, const CodeView& code) {
  if (switches.empty()) return;
  const LockGuard locked(code_guards_lock);
  for (const CheckSwitch& each : switches) {
    Check check{.address = each.address,
                .jump = each.end + -x86::Assembler::jump_bytes,
                .expected = static_cast<uint32_t>(expected_.size()),
                .size = each.size};
    std::memcpy(&check.on, memory_of(check.jump), sizeof check.on);
    expected_.insert(expected_.end(), code.at(each.address), code.at(each.address + each.size));
    for (Address page = align_down(each.address); page < each.address + each.size; page += page_bytes) {
      pages_[page].checks.push_back(check);
    }
    if (has_guards()) switch_off_if_safe(check);
  }
}

void CodeGuards::clear() {
  const LockGuard locked(code_guards_lock);
  lift_locked(all_memory);
  pages_.clear();
  expected_.clear();
}

bool CodeGuards::is_guarded(Address page) const { return pages_.find(page)->second.is_guarded; }

void CodeGuards::switch_off_if_safe(const Check& check) {
  if (!is_guarded(align_down(check.address)) || !is_guarded(align_down(check.address + (check.size - 1)))) return;
  std::array<uint8_t, UINT8_MAX> now;
  if (read_program_bytes(check.address, now.data(), check.size) != check.size) return;
  if (std::memcmp(now.data(), &expected_[check.expected], check.size) != 0) return;
  set_switch(check.jump, switched_off(check.on));
}

// ---- Guarding ----

bool CodeGuards::sample(Address page) {
  const LockGuard locked(code_guards_lock);
  const auto found = pages_.find(page);
  if (found == pages_.end() || found->second.is_guarded) return false;
  Page& state = found->second;
  if (++state.samples < (least_samples + (state.checks.size() / checks_worth_a_sample)) << state.setbacks) return false;
  state.samples = 0;
  return true;
}

// A thread makes its claim and then reads `is_in_use_`, and a remote writer announces itself and then reads the beacon.
// This does both the other way round, so in each pair at least one sees the other.
void CodeGuards::guard(Address page, const Mapping& mapping, const FragmentMap& fragments, const Claims& claims) {
  const LockGuard locked(code_guards_lock);
  const auto found = pages_.find(page);
  if (found == pages_.end() || found->second.is_guarded || !may_guard(mapping) || guard_count_ == most_guards) return;
  Page& state = found->second;
  is_in_use_ = true;
  forget_ended_threads();
  if (!ending_threads_.empty() || claims.overlap({page, page + page_bytes})) return;
  if (!light_beacon() || run_state->has_remote_writer) {
    has_given_up_ = true;
    lift_locked(all_memory);
    return update_beacon();
  }
  const bool is_writable = (mapping.protection & PROT_WRITE) != 0;
  // The kernel refuses for part of a huge page, for sealed memory, and at the limit on mappings.
  if (is_writable && failed(kernel(SYS_mprotect, page, page_bytes, PROT_READ | PROT_EXEC))) {
    state.setbacks = most_setbacks;
    return update_beacon();
  }
  ++guard_count_;
  state.is_guarded = true;
  state.is_protected = is_writable;
  state.guarded_at = real_time(CLOCK_MONOTONIC);
  state.digest = digest_of(page);
  std::erase_if(state.checks, [&](const Check& check) { return fragments.fragment_at(check.jump).is_dead; });
  for (const Check& check : state.checks) switch_off_if_safe(check);
}

bool CodeGuards::light_beacon() {
  if (beacon_word_ == nullptr) {
    const long place = kernel(SYS_mmap, beacon, page_bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (static_cast<Address>(place) != beacon) return false;
    beacon_word_ = pointer_to<std::atomic<uint64_t>>(beacon);
  }
  *beacon_word_ = beacon_lit;
  return true;
}

void CodeGuards::update_beacon() {
  if (beacon_word_ != nullptr && !has_guards()) *beacon_word_ = 0;
}

void CodeGuards::await_end_of(int pid, int tid) {
  constexpr size_t most_unchecked = 64;
  const LockGuard locked(code_guards_lock);
  if (ending_threads_.size() % most_unchecked == most_unchecked - 1) forget_ended_threads();
  ending_threads_.push_back({pid, tid});
}

void CodeGuards::forget_ended_threads() {
  std::erase_if(ending_threads_, [](EndingThread each) { return kernel(SYS_tgkill, each.pid, each.tid, 0) == -ESRCH; });
}

// ---- Lifting ----

void CodeGuards::lift(AddressRange range) {
  const LockGuard locked(code_guards_lock);
  lift_locked(range);
}

void CodeGuards::give_up() {
  const LockGuard locked(code_guards_lock);
  has_given_up_ = true;
  lift_locked(all_memory);
}

// Another thread may have lifted the guard since the fault. So a store is the program's own error only if it fails with
// no lift in between.
bool CodeGuards::lift_for_store(Address address, uint64_t& lifts_seen) {
  const LockGuard locked(code_guards_lock);
  const auto found = pages_.find(align_down(address));
  if (found != pages_.end() && found->second.is_protected) lift_locked({address, address + 1});
  return std::exchange(lifts_seen, lifts_) != lifts_;
}

void CodeGuards::lift_locked(AddressRange range) {
  if (!has_guards()) return;
  // One page in the middle of several takes two more mappings, and the process may have none left.
  if (!try_to_lift({align_down(range.begin), range.end}) && !try_to_lift(all_memory)) {
    refuse("generated code could not be made writable again; set WHITTLE_DISABLE=guarded-code");
  }
  update_beacon();
}

bool CodeGuards::try_to_lift(AddressRange range) {
  for (auto next = pages_.lower_bound(range.begin); next != pages_.end() && next->first < range.end; ++next) {
    if (next->second.is_guarded) switch_on(next->first, next->second);
  }
  return unprotect(range);
}

void CodeGuards::switch_on(Address address, Page& page) {
  for (const Check& check : page.checks) set_switch(check.jump, check.on);
  report_if_changed(address, page.digest);
  page.is_guarded = false;
  --guard_count_;
  if (real_time(CLOCK_MONOTONIC) - page.guarded_at < worthwhile_nanoseconds) {
    if (page.setbacks < most_setbacks) ++page.setbacks;
  } else if (page.setbacks > 0) {
    --page.setbacks;
  }
}

/// Neighbours go in one call, which joins mappings and so needs no new one.
bool CodeGuards::unprotect(AddressRange range) {
  auto next = pages_.lower_bound(range.begin);
  const auto is_in_range = [&] { return next != pages_.end() && next->first < range.end; };
  while (is_in_range()) {
    auto first = next;
    Address end = first->first;
    for (; is_in_range() && next->first == end && next->second.is_protected; ++next) end += page_bytes;
    if (next == first) {
      ++next;
      continue;
    }
    if (failed(kernel(SYS_mprotect, first->first, end - first->first, PROT_READ | PROT_WRITE | PROT_EXEC)))
      return false;
    for (; first != next; ++first) first->second.is_protected = false;
    ++lifts_;
  }
  return true;
}

}  // namespace whittle::engine
