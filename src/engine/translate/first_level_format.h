#pragma once

// What translated code knows of a thread's first-level caches. Nearly every access hits, in a way that is anyone's
// guess, so a hit must not search the set. Instead each line has one cell in a direct-mapped table, which holds the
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
// Only the runtime looks at sets, to evict the line with the oldest time. The four registers are reserved throughout
// translated code, and the program's values for them are kept in memory.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"
#include "engine/translate/slots.h"
#include "x86/registers.h"

namespace whittle::engine {

class FirstLevel;

/// The registers that compilers reach for last. glue.S knows them too.
namespace reserved {
constexpr x86::Reg cell = x86::Reg::r8;
constexpr x86::Reg address = x86::Reg::r9;
constexpr x86::Reg clock = x86::Reg::r10;
constexpr x86::Reg tables = x86::Reg::r11;
constexpr x86::RegSet all = bit(cell) | bit(address) | bit(clock) | bit(tables);
}  // namespace reserved

struct Cell {
  uint64_t line;  ///< The address of its first byte.
  uint64_t used;  ///< 0 for an empty cell.
};

/// Where `reserved::tables` points. The cells follow, and a small stack for misses lies below.
struct alignas(64) Tables {
  std::array<uint64_t, 3> homes;  ///< The program's r8 to r10. Its r11 is in a slot, which needs no register to reach.
  uint64_t clock;                 ///< While its register holds something else.
  uint64_t rax;                   ///< While that holds the flags.
  FirstLevel* owner;
  Cell** data_holders;
  Cell** code_holders;
};
static_assert(offsetof(Tables, clock) == TABLES_CLOCK && offsetof(Tables, data_holders) == TABLES_DATA_HOLDERS &&
              offsetof(Tables, code_holders) == TABLES_CODE_HOLDERS && sizeof(Tables) == TABLES_DATA_CELLS);

/// Where one cache's cells are.
struct CellTable {
  /// There are at least as many cells as sets, so lines that share a cell share a set.
  CellTable(protocol::CacheGeometry cache, uint32_t offset)
      : offset(offset),
        line_bytes(cache.line_bytes),
        sets(cache.size_bytes / cache.line_bytes / cache.ways),
        shift(std::countr_zero(cache.line_bytes / sizeof(Cell))),
        mask((std::max<uint32_t>(TABLES_CELLS, sets) - 1) * sizeof(Cell)) {}
  CellTable() = default;

  static CellTable for_data(const protocol::Settings& settings) { return {settings.d1, sizeof(Tables)}; }
  static CellTable for_code(const protocol::Settings& settings) { return {settings.i1, for_data(settings).end()}; }

  [[nodiscard]] uint64_t line_of(uint64_t address) const { return address & -uint64_t{line_bytes}; }
  [[nodiscard]] uint32_t offset_of(uint64_t address) const { return offset + ((address >> shift) & mask); }
  [[nodiscard]] uint32_t end() const { return offset + mask + sizeof(Cell); }

  uint32_t offset = 0;  ///< From the Tables.
  uint32_t line_bytes = 0;
  uint32_t sets = 0;
  uint32_t shift = 0;
  uint32_t mask = 0;
};

}  // namespace whittle::engine
