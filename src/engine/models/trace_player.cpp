#include "engine/models/trace_player.h"

#include <algorithm>
#include <cstring>

namespace whittle::models {
namespace {

using trace::Entry;
using trace::Kind;

Address address_in(const Entry& entry) { return Address{entry.word}; }

bool is_counting_branch_taken(unsigned opcode, uint64_t count, bool zero_flag) {
  enum : uint8_t { loopne, loope, loop, jrcxz };
  if (opcode == jrcxz) return count == 0;
  return count != 1 && (opcode == loop || zero_flag == (opcode == loope));
}

}  // namespace

TracePlayer::TracePlayer(const protocol::Settings& settings, ModelMemory& memory, const CallNodeStore& call_nodes) {
  if (settings.cache_sim) caches_.emplace(settings, memory);
  if (settings.calls) calls_.emplace(call_nodes);
}

void TracePlayer::reset() {
  if (caches_) {
    caches_->first_level.clear();
    caches_->last_level.clear();
  }
  if (calls_) calls_->close_all_frames();
  predictor_ = {};
  charged_ = {};
}

// ---- Costs ----

inline void TracePlayer::add(uint32_t counter, int64_t steps) {
  ledger_.counters[counter] += steps;
  if (calls_ && ledger_.is_counted) calls_->charge(ledger_.meanings[counter].event, steps);
}

/// The counter of last-level misses follows that of the first level's.
inline void TracePlayer::missed_first_level(uint32_t counter, Address address, unsigned size) {
  add(counter, 1);
  if (caches_->last_level.misses(address, size)) add(counter + 1, 1);
}

inline void TracePlayer::access(uint32_t counter, Address address, unsigned size) {
  add(counter, 1);
  if (caches_->first_level.data_misses(address, size)) missed_first_level(counter + 1, address, size);
}

inline void TracePlayer::branch(uint32_t counter, bool mispredicted) {
  add(counter, 1);
  add(counter + 1, mispredicted ? 1 : 0);
}

inline void TracePlayer::charge(Event event, uint64_t total, uint64_t& charged) {
  const auto gained = static_cast<int64_t>(total - charged);
  charged = total;
  calls_->charge(event, ledger_.is_counted ? gained : 0);
}

inline void TracePlayer::charge(const RunningTotals& totals) {
  charge("Ir"_event, totals.instructions, charged_.instructions);
  if (!caches_) return;
  charge("Dr"_event, totals.reads, charged_.reads);
  charge("Dw"_event, totals.writes, charged_.writes);
}

// ---- Instructions with many accesses ----

void TracePlayer::finish_string(Address source, Address destination) {
  const trace::StringTag tag = string_.tag;
  if (tag.has_short_addresses) {
    for (Address* each : {&source, &destination, &string_.source, &string_.destination}) {
      *each = Address{value(*each) & UINT32_MAX};
    }
  }
  const auto moved =
      static_cast<int64_t>(source != string_.source ? source - string_.source : destination - string_.destination);
  const int64_t step = moved < 0 ? -tag.element_size : tag.element_size;
  if (calls_ && ledger_.is_counted) calls_->charge("Rep"_event, moved / step);
  if (!caches_) return;

  const std::array uses = {tag.first, tag.second};
  const size_t accesses = tag.second == trace::StringTag::unused ? 1 : 2;
  const int element_shift = std::countr_zero(tag.element_size);
  const uint64_t line_bytes = caches_->first_level.data_line_bytes();
  // After one iteration, those that stay within the same lines all hit and change no order, so they are only counted.
  // That fails if the two lines can evict each other.
  const bool can_skip = step > 0 && !caches_->first_level.is_data_direct_mapped();
  for (int64_t offset = 0; offset != moved;) {
    int64_t iterations = can_skip ? (moved - offset) >> element_shift : 1;
    for (size_t each = 0; each < accesses; ++each) {
      const Address start = uses[each] == trace::StringTag::through_rsi ? string_.source : string_.destination;
      const Address address = start + offset;
      const uint64_t left_in_line = line_bytes - (value(address) & (line_bytes - 1));
      iterations = std::clamp<int64_t>(static_cast<int64_t>(left_in_line >> element_shift), 1, iterations);
      access(string_.counter + (trace::counters_per_access * each), address, tag.element_size);
    }
    for (size_t each = 0; each < accesses; ++each) {
      add(string_.counter + (trace::counters_per_access * each), iterations - 1);
    }
    offset += iterations * step;
  }
}

const Entry* TracePlayer::play_lanes(const Entry* entry) {
  const auto lanes = std::bit_cast<trace::LanesWord>(static_cast<uint32_t>(entry[1].word));
  const bool has_mask_register = entry[1].tag != 0;
  const auto* indices = reinterpret_cast<const uint8_t*>(entry) + trace::lane_indices_offset;
  const auto* mask = reinterpret_cast<const uint8_t*>(entry) + trace::lane_mask_offset;
  for (unsigned lane = 0; lane < lanes.count; ++lane) {
    // Without a mask register, a lane is active where the sign bit of the mask's element is set.
    const unsigned bit = has_mask_register ? lane : (8 * lanes.element_size * (lane + 1)) - 1;
    if ((mask[bit / 8] >> (bit % 8) & 1) == 0) continue;
    uint64_t position = 0;
    std::memcpy(&position, indices + (lane * lanes.index_size), lanes.index_size);
    if (lanes.index_size == sizeof(int32_t)) position = static_cast<int32_t>(position);
    const uint64_t offset = lanes.index_size != 0 ? position * lanes.scale : uint64_t{lane} * lanes.element_size;
    access(trace::counter_in(entry->tag), address_in(*entry) + offset, lanes.element_size);
  }
  return entry + trace::lanes_entries;
}

// ---- Playing ----

[[gnu::always_inline]] inline const Entry* TracePlayer::play_stack_event(Kind kind, const Entry* entry) {
  const Entry* const totals = entry + 1;
  charge(caches_ ? RunningTotals{totals[0].word, totals[1].word, totals[2].word} : RunningTotals{totals[0].word});
  if (kind <= Kind::stub_entered) {
    calls_->enter({address_in(*entry), trace::counter_in(entry->tag), totals->tag, kind == Kind::stub_entered},
                  ledger_.is_counted);
  } else if (kind == Kind::returned) {
    calls_->leave(address_in(*entry));
  } else if (kind == Kind::stack_loaded) {
    calls_->load_stack_pointer(address_in(*entry));
  } else if (kind == Kind::changer_entered) {
    calls_->enter_stack_changer({address_in(*entry), trace::counter_in(entry->tag), totals->tag}, ledger_.is_counted);
  } else {
    calls_->leave_stack_changer(address_in(*entry));
  }
  return totals + (caches_ ? 3 : 1);
}

/// The commonest kinds are tested first.
[[gnu::always_inline]] inline const Entry* TracePlayer::play_special(const Entry* entry) {
  const uint32_t counter = trace::counter_in(entry->tag);
  const auto kind = static_cast<Kind>(entry->tag & trace::size_mask);
  if (kind == Kind::branch) {
    branch(counter, predictor_.mispredicts_conditional(entry->word >> 32, (entry->word & 1) != 0));
    return entry + 1;
  }
  if (kind >= Kind::function_entered) return play_stack_event(kind, entry);
  if (kind == Kind::lanes) return play_lanes(entry);

  const Entry& second = entry[1];
  if (kind == Kind::indirect_branch) {
    branch(counter, predictor_.mispredicts_indirect(second.tag, entry->word));
  } else if (kind == Kind::counting_branch) {
    const bool taken = is_counting_branch_taken(second.tag, entry->word, (second.word & 1) != 0);
    branch(counter, predictor_.mispredicts_conditional(second.word >> 32, taken));
  } else if (kind == Kind::string_start) {
    string_ = {counter, address_in(*entry), address_in(second), std::bit_cast<trace::StringTag>(uint32_t{second.tag})};
  } else {
    finish_string(address_in(*entry), address_in(second));
  }
  return entry + 2;
}

void TracePlayer::play(std::span<const Entry> entries, const Ledger& ledger, const RunningTotals& now) {
  constexpr int prefetch_distance = 16;
  ledger_ = ledger;
  const Entry* const end = entries.data() + entries.size();
  for (const Entry* entry = entries.data(); entry < end;) {
    if ((entry->tag & trace::special) != 0) {
      entry = play_special(entry);
      continue;
    }
    if (!calls_) {
      entry = caches_->last_level.play(entry, end, ledger_.counters);
      continue;
    }
    const Entry& soon = entry[prefetch_distance];
    caches_->last_level.prefetch(address_in(soon));
    __builtin_prefetch(&ledger_.counters[trace::counter_in(soon.tag)]);
    missed_first_level(trace::counter_in(entry->tag), address_in(*entry), trace::size_in(entry->tag));
    ++entry;
  }
  if (calls_) charge(now);
}

}  // namespace whittle::models
