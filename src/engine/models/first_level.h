#pragma once

// A thread's first-level caches, in Cachegrind's model: set-associative, least recently used, write-allocate.
// first_level_layout.h has the part that translated code sees.
//
// Each way of a set points at the cell of its line. Should two cached lines want the same cell, the one used less
// recently moves to a spare cell that its way owns. That line will also be evicted first, so a line whose own cell is
// empty is never in the cache.

#include "engine/models/first_level_layout.h"
#include "engine/models/model_memory.h"

namespace whittle::models {

/// What a miss needs is inline, because it runs in the midst of translated code and may call nothing there.
class FirstLevel {
 public:
  /// In both caches together. Beyond this, the cells would be out of reach of translated code.
  static constexpr size_t most_lines = 1U << 21;

  FirstLevel(const protocol::Settings& settings, ModelMemory& memory);
  FirstLevel(const FirstLevel&) = delete;
  FirstLevel& operator=(const FirstLevel&) = delete;
  void clear();

  [[nodiscard]] CacheTables& tables() const { return *tables_; }
  [[nodiscard]] uint32_t data_line_bytes() const { return data_.cells.line_bytes; }
  [[nodiscard]] bool is_data_direct_mapped() const { return data_.ways_per_set == 1; }

  [[gnu::always_inline]] bool data_misses(Address address, unsigned size) { return misses(data_, address, size); }
  [[gnu::always_inline]] bool code_misses(Address address, unsigned size) { return misses(code_, address, size); }
  [[gnu::always_inline]] [[nodiscard]] bool has_code(Address address) const {
    const Address line = code_.cells.line_of(address);
    Cell* const* const ways = code_.ways + first_way(code_, line);
    return std::any_of(ways, ways + code_.ways_per_set, [line](const Cell* cell) { return cell->line == line; });
  }

 private:
  struct Cache {
    CellTable cells;
    uint32_t ways_per_set;
    uint32_t line_shift;
    Cell** ways;   ///< Set after set.
    Cell* spares;  ///< One for each way.
  };
  /// No address that a program can use is within a line of this one.
  static constexpr Cell empty = {Address{uint64_t{1} << 63}, 0};

  static Cache make_cache(CellTable cells, uint32_t ways_per_set, ModelMemory& memory);

  [[gnu::always_inline]] Cell& cell_of(const Cache& cache, Address line) const {
    return *reinterpret_cast<Cell*>(reinterpret_cast<std::byte*>(tables_) + cache.cells.offset_of(line));
  }

  [[gnu::always_inline]] bool misses(const Cache& cache, Address address, unsigned size) {
    bool missed = false;
    const Address last = cache.cells.line_of(address + (size - 1));
    for (Address line = cache.cells.line_of(address);; line += cache.cells.line_bytes) {
      Cell& cell = cell_of(cache, line);
      if (cell.used == 0 || cell.line != line) missed |= bring_in(cache, line, cell);
      cell.used = ++tables_->clock;
      if (line == last) return missed;
    }
  }

  [[gnu::always_inline]] static size_t first_way(const Cache& cache, Address line) {
    return ((value(line) >> cache.line_shift) & (cache.cells.sets - 1)) * cache.ways_per_set;
  }

  /// Gives `line` its own cell. Returns false if it was cached all along, in a spare.
  [[gnu::always_inline]] static bool bring_in(const Cache& cache, Address line, Cell& cell) {
    const uint32_t count = cache.ways_per_set;
    const size_t first = first_way(cache, line);
    Cell** const ways = cache.ways + first;
    uint32_t chosen = count;
    if (cell.used != 0) [[unlikely]] {
      for (uint32_t way = 0; way < count; ++way) {
        if (ways[way] == &cell) {
          Cell& spare = cache.spares[first + way];
          spare = cell;
          ways[way] = &spare;
        }
        if (ways[way]->line == line) chosen = way;
      }
    }
    const bool missed = chosen == count;
    // With the usual number of ways as a constant, the compiler unrolls the search.
    if (missed) chosen = count == 8 ? oldest(ways, 8) : oldest(ways, count);
    *ways[chosen] = empty;
    ways[chosen] = &cell;
    cell.line = line;
    return missed;
  }

  /// The way's number goes in the low bits of its time, so that a minimum finds it without an unpredictable branch.
  [[gnu::always_inline]] static uint32_t oldest(Cell* const* ways, uint32_t count) {
    const uint32_t room = std::bit_ceil(count);
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 8
    for (uint32_t way = 0; way < count; ++way) least = std::min(least, (ways[way]->used * room) + way);
    return least & (room - 1);
  }

  Cache data_;
  Cache code_;
  CacheTables* tables_;
};

}  // namespace whittle::models
