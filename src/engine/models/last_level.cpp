#include "engine/models/last_level.h"

#include <emmintrin.h>

#include <bit>
#include <utility>

namespace whittle::models {
namespace {

constexpr unsigned lanes = sizeof(__m128i) / sizeof(uint32_t);

/// Puts the tag first, and moves the others back until its old copy, or else the oldest, drops out.
template <typename Tag>
bool misses_one_by_one(Tag* set, uint64_t ways, Tag tag) {
  Tag moving = tag;
  for (uint64_t way = 0; way < ways; ++way) {
    std::swap(moving, set[way]);
    if (moving == tag) return false;
  }
  return true;
}

/// The same, for a multiple of four ways. Where in a group of four the tag is found takes no branch.
[[gnu::always_inline]] inline bool misses_in_fours(uint32_t* set, uint64_t ways, uint32_t tag) {
  const __m128i wanted = _mm_set1_epi32(static_cast<int>(tag));
  __m128i carried = _mm_cvtsi32_si128(static_cast<int>(tag));
  for (auto* group = reinterpret_cast<__m128i*>(set); group != reinterpret_cast<__m128i*>(set + ways); ++group) {
    const __m128i old = _mm_load_si128(group);
    const __m128i moved = _mm_or_si128(_mm_slli_si128(old, 4), carried);
    const __m128i found = _mm_cmpeq_epi32(old, wanted);
    if (_mm_movemask_epi8(found) != 0) [[likely]] {
      // The ways up to the one that has the tag move back, and those after it stay.
      __m128i moves = _mm_or_si128(found, _mm_srli_si128(found, 4));
      moves = _mm_or_si128(moves, _mm_srli_si128(moves, 8));
      _mm_store_si128(group, _mm_or_si128(_mm_and_si128(moves, moved), _mm_andnot_si128(moves, old)));
      return false;
    }
    _mm_store_si128(group, moved);
    carried = _mm_srli_si128(old, 12);
  }
  return true;
}

}  // namespace

LastLevel::LastLevel(protocol::CacheGeometry geometry, ModelMemory& memory)
    : line_shift_(std::countr_zero(geometry.line_bytes)),
      set_bits_(std::countr_zero(geometry.sets())),
      narrow_{memory.take<uint32_t>(size_t{geometry.sets()} * geometry.ways), geometry.sets() - 1U, geometry.ways},
      wide_{memory.take<uint64_t>(narrow_.count()), narrow_.set_mask, narrow_.ways},
      memory_(memory) {}

void LastLevel::clear() {
  memory_.zero_pages(narrow_.tags, narrow_.count() * sizeof *narrow_.tags);
  if (std::exchange(is_wide_, false)) memory_.zero_pages(wide_.tags, wide_.count() * sizeof *wide_.tags);
}

// Pages that would get only zeros are left untouched.
void LastLevel::widen() {
  for (size_t way = 0; way < narrow_.count(); ++way) {
    if (narrow_.tags[way] != 0) wide_.tags[way] = narrow_.tags[way];
  }
  is_wide_ = true;
}

inline bool LastLevel::line_misses(uint64_t line) {
  const uint64_t tag = (line >> set_bits_) + 1;
  if (tag > UINT32_MAX && !is_wide_) widen();
  if (is_wide_) return misses_one_by_one(wide_.set_of(line), wide_.ways, tag);
  const auto narrow_tag = static_cast<uint32_t>(tag);
  return narrow_.ways % lanes == 0 ? misses_in_fours(narrow_.set_of(line), narrow_.ways, narrow_tag)
                                   : misses_one_by_one(narrow_.set_of(line), narrow_.ways, narrow_tag);
}

[[gnu::noinline]] bool LastLevel::misses(Address address, unsigned size) {
  bool missed = false;
  for (uint64_t line = value(address) >> line_shift_; line <= (value(address) + (size - 1)) >> line_shift_; ++line) {
    missed |= line_misses(line);
  }
  return missed;
}

const trace::Entry* LastLevel::play(const trace::Entry* entry, const trace::Entry* end, int64_t* counters) {
  constexpr int prefetch_distance = 16;
  // A store to a counter might change a member, for all that the compiler knows, but not these copies.
  const Sets<uint32_t> sets = narrow_;
  const unsigned line_shift = line_shift_;
  const unsigned set_bits = set_bits_;
  const auto end_of_usual_tags = [&] { return is_wide_ || sets.ways % lanes != 0 ? 0 : uint64_t{UINT32_MAX} + 1; };
  for (uint64_t end_of_tags = end_of_usual_tags(); entry < end && (entry->tag & trace::special) == 0; ++entry) {
    __builtin_prefetch(sets.set_of(entry[prefetch_distance].word >> line_shift));
    __builtin_prefetch(&counters[trace::counter_in(entry[prefetch_distance].tag)]);
    const trace::Entry miss = *entry;
    const uint64_t line = miss.word >> line_shift;
    const uint64_t tag = (line >> set_bits) + 1;
    bool missed = false;
    if (tag < end_of_tags && (miss.word + (miss.tag & trace::size_mask)) >> line_shift == line) [[likely]] {
      missed = misses_in_fours(sets.set_of(line), sets.ways, static_cast<uint32_t>(tag));
    } else {
      missed = misses(Address{miss.word}, trace::size_in(miss.tag));
      end_of_tags = end_of_usual_tags();
    }
    // The counter of last-level misses follows that of the first level's.
    ++counters[trace::counter_in(miss.tag)];
    if (missed) ++counters[trace::counter_in(miss.tag) + 1];
  }
  return entry;
}

}  // namespace whittle::models
