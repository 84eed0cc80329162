#include "engine/runtime/simulate/simulation.h"

#include <algorithm>

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/system/kernel.h"

namespace whittle::engine {
namespace {

using TraceEntry = trace::Entry;
using trace::Kind;

/// Small enough to stay in the processor's second-level cache.
constexpr size_t buffer_bytes = 384U << 10;
/// A program with many threads uses few of them much.
constexpr unsigned threads_with_huge_pages = 16;
constexpr size_t guard_bytes = 2 * page_bytes;

/// A slot of a thread that may not be this one.
int64_t& slot(Thread& thread, int offset) { return thread.counting.counters[offset / 8]; }

bool is_counting_branch_taken(unsigned opcode, uint64_t count, bool zero_flag) {
  enum : uint8_t { loopne, loope, loop, jrcxz };
  if (opcode == jrcxz) return count == 0;
  return count != 1 && (opcode == loop || zero_flag == (opcode == loope));
}

}  // namespace

Simulation* Simulation::create() {
  const protocol::Settings& settings = arena::settings();
  return settings.cache_sim || settings.branch_sim || settings.calls ? new Simulation(settings) : nullptr;
}

Simulation::Simulation(const protocol::Settings& settings)
    : buffer_(static_cast<TraceEntry*>(reserve_memory(buffer_bytes + guard_bytes))) {
  kernel(SYS_mprotect, as_word(buffer_) + buffer_bytes, guard_bytes, PROT_NONE);
  static unsigned created = 0;
  const bool huge = created++ < threads_with_huge_pages && settings.uses(protocol::Optimisation::huge_pages);
  if (settings.cache_sim) caches_.emplace(settings, ModelMemory(huge));
  if (settings.calls) calls_.emplace();
}

void Simulation::reset() {
  if (caches_) {
    caches_->first_level.clear();
    caches_->last_level.clear();
  }
  if (calls_) calls_->restart();
  predictor_ = {};
  charged_ = {};
}

void Simulation::attach() { Slot<SLOT_TRACE_CURSOR>::set(as_word(buffer_)); }

void Simulation::forked() {
  if (calls_) calls_->forked();
}

// ---- The models ----

inline void Simulation::add(uint32_t counter, int64_t steps) {
  counters_[counter] += steps;
  if (calls_ && counted_ && event_of(counter) != Event::none) calls_->costs()[index(event_of(counter))] += steps;
}

/// The counter of last-level misses follows that of the first level's.
inline void Simulation::missed(uint32_t counter, Address address, unsigned size) {
  add(counter, 1);
  if (caches_->last_level.misses(address, size)) add(counter + 1, 1);
}

inline void Simulation::access(uint32_t counter, Address address, unsigned size) {
  add(counter, 1);
  if (caches_->first_level.data_misses(address, size)) missed(counter + 1, address, size);
}

inline void Simulation::branch(uint32_t counter, bool mispredicted) {
  add(counter, 1);
  add(counter + 1, mispredicted ? 1 : 0);
}

inline void Simulation::charge(Event event, uint64_t running_total) {
  const uint64_t gained = running_total - std::exchange(charged_[index(event)], running_total);
  calls_->costs()[index(event)] += counted_ ? static_cast<int64_t>(gained) : 0;
}

/// Returns the entry after them.
inline const TraceEntry* Simulation::charge_totals(const TraceEntry* totals) {
  charge("Ir"_event, totals[0].word);
  if (!caches_) return totals + 1;
  charge("Dr"_event, totals[1].word);
  charge("Dw"_event, totals[2].word);
  return totals + 3;
}

void Simulation::finish_string(Address source, Address destination) {
  const trace::StringTag tag = string_.tag;
  const auto moved =
      static_cast<int64_t>(source != string_.source ? source - string_.source : destination - string_.destination);
  const int64_t step = moved < 0 ? -tag.element_size : tag.element_size;
  if (calls_ && counted_) calls_->costs()[index("Rep"_event)] += moved / step;
  if (!caches_) return;
  const auto start_of = [&](trace::StringTag::Use use) {
    return use == trace::StringTag::through_rsi ? string_.source : string_.destination;
  };
  const std::array uses = {tag.first, tag.second};
  const size_t accesses = tag.second == trace::StringTag::unused ? 1 : 2;
  const uint64_t line_bytes = caches_->first_level.data_line_bytes();
  const bool can_skip = step > 0 && !caches_->first_level.is_data_direct_mapped();
  for (int64_t offset = 0; offset != moved;) {
    // After one iteration, those that stay within the same lines all hit, and change no order.
    int64_t iterations = can_skip ? (moved - offset) >> std::countr_zero(tag.element_size) : 1;
    for (size_t index = 0; index < accesses; ++index) {
      const Address address = start_of(uses[index]) + offset;
      const auto in_line =
          static_cast<int64_t>((line_bytes - (address & (line_bytes - 1))) >> std::countr_zero(tag.element_size));
      iterations = std::clamp<int64_t>(in_line, 1, iterations);
      access(string_.counter + (3 * index), address, tag.element_size);
    }
    for (size_t index = 0; index < accesses; ++index) add(string_.counter + (3 * index), iterations - 1);
    offset += iterations * step;
  }
}

void Simulation::lanes(uint32_t counter, const TraceEntry* entry) {
  const auto lanes = std::bit_cast<trace::LanesWord>(static_cast<uint32_t>(entry[1].word));
  const bool has_mask_register = entry[1].tag != 0;
  const auto* indices = reinterpret_cast<const uint8_t*>(entry) + trace::lane_indices_offset;
  const auto* mask = reinterpret_cast<const uint8_t*>(entry) + trace::lane_mask_offset;
  for (unsigned lane = 0; lane < lanes.count; ++lane) {
    const unsigned bit = has_mask_register ? lane : (8 * lanes.element_size * (lane + 1)) - 1;
    if ((mask[bit / 8] >> (bit % 8) & 1) == 0) continue;
    int64_t index = 0;
    std::memcpy(&index, indices + (lane * lanes.index_size), lanes.index_size);
    if (lanes.index_size == 4) index = static_cast<int32_t>(index);
    access(counter, entry->word + (lanes.index_size != 0 ? index * lanes.scale : int64_t{lane} * lanes.element_size),
           lanes.element_size);
  }
}

// ---- Playing ----

/// Returns the next entry.
[[gnu::always_inline]] inline const TraceEntry* Simulation::play_special(const TraceEntry* entry) {
  const uint32_t counter = entry->tag >> trace::counter_shift;
  const auto kind = static_cast<Kind>(entry->tag & trace::size_mask);
  if (kind == Kind::branch) {
    branch(counter, predictor_.mispredicts_conditional(entry->word >> 32, (entry->word & 1) != 0));
    return entry + 1;
  }
  if (kind >= Kind::function_entered) {
    const TraceEntry* const next = charge_totals(entry + 1);
    if (kind == Kind::function_entered) {
      calls_->enter(entry->word, counter, entry[1].tag != 0, counted_);
    } else {
      kind == Kind::returned ? calls_->leave(entry->word) : calls_->load_stack_pointer(entry->word);
    }
    return next;
  }
  if (kind == Kind::indirect_branch) {
    branch(counter, predictor_.mispredicts_indirect(entry[1].tag, entry->word));
  } else if (kind == Kind::counting_branch) {
    const bool taken = is_counting_branch_taken(entry[1].tag, entry->word, (entry[1].word & 1) != 0);
    branch(counter, predictor_.mispredicts_conditional(entry[1].word >> 32, taken));
  } else if (kind == Kind::string_start) {
    string_ = {counter, entry->word, entry[1].word, std::bit_cast<trace::StringTag>(uint32_t{entry[1].tag})};
  } else if (kind == Kind::string_end) {
    finish_string(entry->word, entry[1].word);
  } else {
    lanes(counter, entry);
    return entry + trace::lanes_entries;
  }
  return entry + 2;
}

void Simulation::catch_up(Thread& thread) {
  counters_ = thread.counting.counters;
  counted_ = thread.counting.counted;
  auto* end = reinterpret_cast<TraceEntry*>(std::exchange(slot(thread, SLOT_TRACE_CURSOR), as_word(buffer_)));
  for (const TraceEntry* entry = buffer_; entry < end;) {
    if ((entry->tag & trace::special) != 0) {
      entry = play_special(entry);
      continue;
    }
    constexpr int soon = 16;
    caches_->last_level.prefetch(entry[soon].word);
    __builtin_prefetch(&counters_[entry[soon].tag >> trace::counter_shift]);
    missed(entry->tag >> trace::counter_shift, entry->word, trace::size_in(entry->tag));
    ++entry;
  }
  if (!calls_) return;
  const auto total = [&](int offset) { return TraceEntry{static_cast<uint64_t>(slot(thread, offset)), 0}; };
  charge_totals(std::array{total(SLOT_RUNNING_TOTAL), total(SLOT_RUNNING_READS), total(SLOT_RUNNING_WRITES)}.data());
}

bool Simulation::is_end_of_buffer(Address address) const {
  return address - (as_word(buffer_) + buffer_bytes) < guard_bytes;
}

void Simulation::empty_full_buffer(Thread& thread, std::span<greg_t> registers) {
  const int64_t cursor = slot(thread, SLOT_TRACE_CURSOR);
  catch_up(thread);
  std::ranges::replace(registers, cursor, static_cast<greg_t>(as_word(buffer_)));
}

// ---- Events from the runtime ----

void Simulation::counted(Thread& thread, protocol::CounterMeaning meaning, int64_t steps) {
  if (!calls_) return;
  if (meaning.event == "Ir"_event) slot(thread, SLOT_RUNNING_TOTAL) += steps * meaning.weight;
  slot(thread, SLOT_RUNNING_READS) += steps * meaning.reads;
  slot(thread, SLOT_RUNNING_WRITES) += steps * meaning.writes;
  if (meaning.event != "Sys"_event || !thread.counting.counted) return;
  catch_up(thread);
  calls_->costs()[index("Sys"_event)] += steps;
}

void Simulation::string_interrupted(Thread& thread) {
  catch_up(thread);
  if (caches_ || calls_) finish_string(thread.registers[x86::Reg::rsi], thread.registers[x86::Reg::rdi]);
}

void Simulation::enter_signal_stack(Thread& thread, Address stack_pointer) {
  catch_up(thread);
  if (calls_) calls_->enter_signal_stack(stack_pointer);
}

void Simulation::stack_restored(Thread& thread) {
  catch_up(thread);
  if (calls_) calls_->load_stack_pointer(thread.registers[x86::Reg::rsp]);
}

void Simulation::forget_costs(Thread& thread) {
  catch_up(thread);
  CallTree::forget_costs();
}

}  // namespace whittle::engine
