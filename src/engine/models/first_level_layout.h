#pragma once

// What translated code knows of a thread's first-level caches. Nearly every access hits, but in an unpredictable way of
// its set, so a hit must not search the set. Instead each line has one cell in a direct-mapped table, which holds the
// line's address for as long as it is cached, and the time of its last use:
//
//   lea  address, [the operand]
//   mov  cell, address                    ; then shifted and masked
//   sub  address, [tables + cell]         ; the offset in the line, if the cell is this line's
//   cmp  address, 64 - size
//   ja   missed                           ; or straddles two lines, or shares its cell with another
//   inc  clock
//   mov  [tables + cell + 8], clock
//
// Only a miss looks at the set, to evict the line with the oldest time.
//
// An aligned access cannot straddle two lines, so one that is likely to be aligned gets a shorter test. `bextr` takes
// the place and length of its field from the low 16 bits of a register, and the tables lie where their own will do:
//
//   lea   address, [the operand]
//   and   address, ~(64 - size)           ; the line, unless the access is misaligned after all
//   bextr cell, address, tables           ; from bit 5, which is clear now, so this is twice the cell's number
//   cmp   [tables + cell*8], address
//   jne   missed

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/address.h"
#include "engine/protocol/settings.h"

namespace whittle::models {

class FirstLevel;

struct Cell {
  Address line;   ///< The address of its first byte.
  uint64_t used;  ///< 0 for an empty cell.
};

/// Translated code keeps a register pointing here. The cells follow, and below is a stack for misses.
struct alignas(64) CacheTables {
  std::array<uint64_t, 3> program_registers;  ///< The program's values of the other registers that the tests occupy.
  uint64_t clock;                             ///< The clock, while its register holds something else.
  uint64_t rax;                               ///< The program's rax, while that holds the flags.
  FirstLevel* owner;
  Cell** data_ways;
  Cell** code_ways;

  /// The register points this far into the tables. It is also the first bit that `bextr` extracts.
  static constexpr int32_t register_bias = 5;
  [[nodiscard]] uint64_t register_value() const { return reinterpret_cast<uintptr_t>(this) + register_bias; }
};

/// Where one cache's cells are.
struct CellTable {
  static constexpr uint32_t least_data_cells = 32768;
  static constexpr uint32_t least_code_cells = 32768;
  /// The low 16 bits of the CacheTables' address. Its upper byte is how many bits `bextr` extracts.
  static constexpr uint32_t tables_address_bits = (std::countr_zero(least_data_cells) + 1) << 8;

  /// There are at least as many cells as sets, so lines that share a cell share a set.
  constexpr CellTable(protocol::CacheGeometry cache, uint32_t offset, uint32_t least_cells)
      : offset(offset),
        line_bytes(cache.line_bytes),
        sets(cache.sets()),
        shift(std::countr_zero(cache.line_bytes / sizeof(Cell))),
        mask((std::max(least_cells, sets) - 1) * sizeof(Cell)) {}

  static constexpr CellTable for_data(protocol::CacheGeometry d1) {
    return {d1, sizeof(CacheTables), least_data_cells};
  }
  static constexpr CellTable for_code(protocol::CacheGeometry i1, protocol::CacheGeometry d1) {
    return {i1, for_data(d1).end(), least_code_cells};
  }

  [[nodiscard]] Address line_of(Address address) const { return Address{value(address) & -uint64_t{line_bytes}}; }
  [[nodiscard]] uint32_t set_of(Address address) const {
    return (value(address) >> std::countr_zero(line_bytes)) & (sets - 1);
  }
  /// Whether the shorter test finds these cells.
  [[nodiscard]] bool suits_extraction() const {
    return line_bytes == 2U << CacheTables::register_bias && sets <= least_data_cells;
  }
  [[nodiscard]] uint32_t offset_of(Address address) const { return offset + ((value(address) >> shift) & mask); }
  [[nodiscard]] constexpr uint32_t end() const { return offset + mask + sizeof(Cell); }

  uint32_t offset;  ///< Of the first cell, from the CacheTables.
  uint32_t line_bytes;
  uint32_t sets;
  uint32_t shift;  ///< An address, shifted and then masked, is its cell's offset from the first.
  uint32_t mask;
};

}  // namespace whittle::models
