#pragma once

// The last-level cache, which sees only the first level's misses. Each set is a list with its most recent line first.
// A line's tag is its number without the set's bits, plus one, so that zeroed memory is an empty cache.
//
// The sets are used at random, so their size is what costs time. A tag nearly always fits in 32 bits. Then a set of 16
// ways lies in one line of the real cache, and is searched four ways at a time. The first tag that does not fit, which
// takes a wild pointer or a tiny cache, moves all to a table of 64-bit tags.

#include <cstdint>

#include "base/address.h"
#include "engine/models/model_memory.h"
#include "engine/models/trace.h"
#include "engine/protocol/settings.h"

namespace whittle::models {

class LastLevel {
 public:
  LastLevel(protocol::CacheGeometry geometry, ModelMemory& memory);

  void clear();
  /// Warms the real processor's cache for a `misses` that is soon to come.
  void prefetch(Address address) const { __builtin_prefetch(narrow_.set_of(value(address) >> line_shift_)); }
  bool misses(Address address, unsigned size);
  /// Plays misses of the first level, and counts them and its own, up to `end` or the first entry of another kind,
  /// which it returns. It reads a little beyond that, to prefetch.
  const trace::Entry* play(const trace::Entry* entry, const trace::Entry* end, int64_t* counters);

 private:
  template <typename Tag>
  struct Sets {
    Tag* tags;
    uint64_t set_mask;
    uint64_t ways;

    [[nodiscard]] Tag* set_of(uint64_t line) const { return tags + ((line & set_mask) * ways); }
    [[nodiscard]] size_t count() const { return (set_mask + 1) * ways; }
  };

  bool line_misses(uint64_t line);
  void widen();

  unsigned line_shift_;
  unsigned set_bits_;
  Sets<uint32_t> narrow_;
  Sets<uint64_t> wide_;
  bool is_wide_ = false;
  ModelMemory& memory_;
};

}  // namespace whittle::models
