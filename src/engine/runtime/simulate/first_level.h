#pragma once

// A thread's first-level caches, in Cachegrind's model: set-associative, least recently used, write-allocate.
// first_level_format.h has the part that translated code sees. Each way of a set names the cell of its line. Should two
// cached lines have the same cell, the one used less recently moves to its way's spare; it is evicted first, too, so an
// empty cell always means a miss.

#include "engine/runtime/simulate/model_memory.h"
#include "engine/runtime/thread.h"
#include "engine/translate/first_level_format.h"

namespace whittle::engine {

class FirstLevel {
 public:
  FirstLevel(const protocol::Settings& settings, ModelMemory& memory);
  FirstLevel(const FirstLevel&) = delete;
  FirstLevel& operator=(const FirstLevel&) = delete;
  void clear();

  /// Around each stay in the code cache.
  void reserve_registers(Registers& registers);
  void release_registers(Registers& registers);

  [[nodiscard]] Tables& tables() const { return *tables_; }
  [[nodiscard]] uint32_t data_line_bytes() const { return data_.cells.line_bytes; }
  [[nodiscard]] bool is_data_direct_mapped() const { return data_.ways == 1; }

  [[gnu::always_inline]] bool data_misses(Address address, unsigned size) { return misses(data_, address, size); }
  [[gnu::always_inline]] bool code_misses(Address address, unsigned size) { return misses(code_, address, size); }
  [[gnu::always_inline]] [[nodiscard]] bool has_code(Address address) const {
    const Address line = code_.cells.line_of(address);
    Cell* const* const holders = code_.holders + first_way(code_, line);
    return std::any_of(holders, holders + code_.ways, [line](const Cell* cell) { return cell->line == line; });
  }

 private:
  struct Cache {
    CellTable cells;
    uint32_t ways;
    uint32_t line_shift;
    Cell** holders;  ///< For each way of each set.
    Cell* spares;
  };
  /// No address that a program can use is within a line of one with this top byte.
  static constexpr Cell empty = {uint64_t{1} << 63, 0};

  static Cache make_cache(CellTable cells, uint32_t ways, ModelMemory& memory);

  [[gnu::always_inline]] Cell& cell_of(const Cache& cache, Address line) const {
    return *reinterpret_cast<Cell*>(reinterpret_cast<std::byte*>(tables_) + cache.cells.offset_of(line));
  }

  [[gnu::always_inline]] bool misses(const Cache& cache, Address address, unsigned size) {
    bool missed = false;
    const Address last = cache.cells.line_of(address + size - 1);
    for (Address line = cache.cells.line_of(address);; line += cache.cells.line_bytes) {
      Cell& cell = cell_of(cache, line);
      if (cell.used == 0 || cell.line != line) missed |= bring_in(cache, line, cell);
      cell.used = ++tables_->clock;
      if (line == last) return missed;
    }
  }

  [[gnu::always_inline]] static size_t first_way(const Cache& cache, Address line) {
    return ((line >> cache.line_shift) & (cache.cells.sets - 1)) * cache.ways;
  }

  /// False if the line was in a spare.
  [[gnu::always_inline]] static bool bring_in(const Cache& cache, Address line, Cell& cell) {
    const size_t set = first_way(cache, line);
    Cell** const holders = cache.holders + set;
    uint32_t way = cache.ways;
    if (cell.used != 0) [[unlikely]] {
      for (uint32_t each = 0; each < cache.ways; ++each) {
        if (holders[each] == &cell) *(holders[each] = &cache.spares[set + each]) = cell;
        if (holders[each]->line == line) way = each;
      }
    }
    const bool missed = way == cache.ways;
    if (missed) way = cache.ways == 8 ? oldest(holders, 8) : oldest(holders, cache.ways);
    *holders[way] = empty;
    holders[way] = &cell;
    cell.line = line;
    return missed;
  }

  /// Has no branch that depends on the set's contents.
  [[gnu::always_inline]] static uint32_t oldest(Cell* const* holders, uint32_t ways) {
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 8
    for (uint32_t way = 0; way < ways; ++way) least = std::min(least, (holders[way]->used * std::bit_ceil(ways)) + way);
    return least & (std::bit_ceil(ways) - 1);
  }

  Cache data_;
  Cache code_;
  Tables* tables_;
};

}  // namespace whittle::engine
