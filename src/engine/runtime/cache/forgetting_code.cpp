// The part of CodeCache that drops translations. It withdraws their entry points and leaves the code in place, where
// another thread may still be running it.

#include "engine/protocol/script_names.h"
#include "engine/runtime/cache/code_cache.h"
#include "engine/runtime/cache/second_tier.h"
#include "engine/translate/translator.h"

namespace whittle::engine {

/// A landing may still be some table's guess, so it must also stop accepting its target.
void CodeCache::disable(const EntryPoint& entry) {
  if (entry.is_block() && entry.open) dead_bytes_ += published_.fragments.mark_dead(entry.code);
  if (entry.is_landing()) disable_landing(entry, memory_of(entry.code));
}

void CodeCache::forget_dropped_code() {
  bool is_hot_code_stale = false;
  for (const Mapping& mapping : memory_.picture().take_dropped_code()) {
    is_hot_code_stale |= second_tier_ && second_tier_->depends_on({mapping.begin, mapping.end});
    report_if_rewritten(mapping);
    ++published_.version;
    if (const CacheAddress piece = waiting_entries_.forget(mapping.begin); piece != CacheAddress::none) {
      dead_bytes_ += published_.fragments.mark_dead(piece);
    }
    generated_functions_.erase(generated_functions_.lower_bound(mapping.begin),
                               generated_functions_.lower_bound(mapping.end));
    withdraw(mapping.begin, mapping.end, [](const EntryPoint&) { return true; });
    // A call that is the mapping's last instruction has its landing just beyond.
    withdraw(mapping.end, mapping.end + 1,
             [](const EntryPoint& entry) { return entry.kind == EntryPoint::Kind::return_landing; });
  }
  if (is_hot_code_stale) forget_all_code();
}

// Hot code has copies of other mappings' code, and older code has been patched to lead into it. So it can only go with
// all else. Near counters show that no other thread could still be in it.
void CodeCache::forget_all_code() {
  must_be_cleared_ |= !second_tier_->units.empty() && !options_.has_near_counters;
  second_tier_->forget_units();
  std::set<Address> unchanged = std::exchange(generated_functions_, {});
  memory_.picture().drop_all_code();
  forget_dropped_code();
  generated_functions_ = std::move(unchanged);
  watch_generated_functions();
}

void CodeCache::forget_guess(Address target) {
  if (second_tier_->guessed_targets.contains(target)) forget_all_code();
}

void CodeCache::note_fault_handler() {
  if (!std::exchange(has_fault_handler_, true) && !second_tier_->units.empty()) forget_all_code();
}

void CodeCache::forget_fragment(CacheAddress code) {
  const PlacedFragment fragment = published_.fragments.fragment_at(code);
  generated_functions_.erase(fragment.function);
  withdraw(fragment.lowest, fragment.highest + 1, [&](const EntryPoint& entry) {
    // A prologue that was added later lies outside the fragment that it leads into, and nothing records which that is.
    const bool follows_call = entry.kind == EntryPoint::Kind::return_landing && entry.call_code != CacheAddress::none;
    return (!entry.is_block() && !follows_call) || (entry.code >= fragment.begin && entry.code < fragment.end);
  });
}

void CodeCache::name_code(const protocol::PerfMapLine& line) {
  const Address begin{line.start};
  const Address end = begin + line.size;
  const Mapping* mapping = memory_.find(begin);
  // node also lists code that has symbols in its own file.
  if (line.size == 0 || end > layout::user_end || (mapping != nullptr && mapping->image != nullptr)) return;
  named_code_.add(line);
  generated_functions_.erase(generated_functions_.lower_bound(begin), generated_functions_.lower_bound(end));
  withdraw(begin, end, [](const EntryPoint&) { return true; });
}

void CodeCache::forget_near_counters() {
  forget_all_code();
  options_.has_near_counters = false;
  translator_.follow_options();
}

/// Generated functions outlast their translations, so the cache must still hear when their memory goes.
void CodeCache::watch_generated_functions() {
  for (const Address function : generated_functions_) {
    if (Mapping* mapping = memory_.find(function)) mapping->translated = true;
  }
}

void CodeCache::watch_returns_to(Address address) {
  if (!watched_returns_.insert(address).second) return;
  forget_guess(address);
  withdraw(address, address + 1, [](const EntryPoint& entry) { return entry.may_take_returns(); });
}

void CodeCache::forget_landings(Address address) {
  forget_guess(address);
  withdraw(address, address + 1, [](const EntryPoint& entry) { return entry.is_landing(); });
}

}  // namespace whittle::engine
