#pragma once

// What goes into the translator and what comes out of it.

#include <array>
#include <span>
#include <vector>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"
#include "engine/translate/directory.h"
#include "engine/translate/first_level_format.h"

namespace whittle::engine {

/// How control comes to an address, which decides what its translation must start with.
enum class Arrival : uint8_t { by_return, by_indirect_jump, by_indirect_call, by_call, by_jump };

/// The runtime's routines and tables that translated code refers to.
struct Glue {
  CacheAddress enter_runtime;
  CacheAddress code_changed;    ///< Restores what a check of the code borrowed, then enters the runtime.
  CacheAddress stack_switched;  ///< Like a missed jump, but always enters the runtime.
  std::array<CacheAddress, Entry::landing_kinds> missed;
  CacheAddress missed_data;
  CacheAddress missed_code;
  CacheAddress landing_tables;
  CacheAddress vector_state_masks;  ///< For each low byte of an XSAVE mask, what the CPU model keeps; none for all.
};

struct TranslatorOptions {
  Glue glue{};
  uint32_t disabled_optimisations = 0;
  bool cache_sim = false;
  bool branch_sim = false;
  bool calls = false;
  bool watch_stack_switches = false;
  bool host_has_bmi2 = false;
  CellTable data_cells;
  CellTable code_cells;

  [[nodiscard]] x86::RegSet reserved_registers() const { return cache_sim ? reserved::all : 0; }
  [[nodiscard]] bool uses(protocol::Optimisation optimisation) const {
    return (disabled_optimisations >> static_cast<unsigned>(optimisation) & 1) == 0;
  }
};

/// The first instruction of a function that somebody cares about.
struct Hook {
  Address address;
  uint8_t roles;  ///< protocol::FunctionStart::Role
  uint16_t region_name;
};

/// Executable memory around the address to translate.
struct CodeView {
  Address begin = 0;
  Address end = 0;
  const uint8_t* bytes = nullptr;
  /// Stable code changes only through a system call, and then all of its translations go together. Other code is
  /// compared with its translation each time that it runs, and is never linked to.
  bool stable = true;
  std::span<const Hook> hooks;  ///< Sorted.

  [[nodiscard]] bool contains(Address address) const { return address >= begin && address < end; }
  [[nodiscard]] const uint8_t* at(Address address) const { return bytes + (address - begin); }
  [[nodiscard]] std::span<const uint8_t> from(Address address) const { return {at(address), end - address}; }
};

struct Request {
  Address address = 0;
  Arrival arrival = Arrival::by_jump;
  CodeView code;
  uint32_t first_block = 0;
  uint32_t first_counter = 0;
};

/// Why translated code entered the runtime. Lives in the cache, beside the stub that names it.
struct Exit {
  enum class Kind : uint8_t {
    missed,
    unlinked,
    service,
    request,
    code_changed,
    stack_switched,
    trace_due,
    interrupted
  };
  Kind kind = Kind::missed;
  Arrival arrival = Arrival::by_jump;
  x86::Service service = x86::Service::none;
  uint8_t length = 0;
  CacheAddress site = CacheAddress::none;  ///< The end of the branch to link; else a place that has a mark.
  Address target = 0;                      ///< Where to go on.
};

/// Maps a place in the cache back to the program. Places without a mark are inside added code: a signal that lands
/// there steps on to the next mark that is `stoppable`, and nothing there can fault.
struct Mark {
  enum Flags : uint16_t {
    copied = 1,         ///< The program's own bytes: the program address moves with the cache's, up to `run` inclusive.
    stoppable = 2,      ///< An asynchronous signal may be taken here.
    block_counted = 4,  ///< The block's count includes this passage already.
    extra_word = 8,     ///< The stack has a word that the program has not pushed yet.
    repeating = 16,     ///< `detail` is the fragment's counter that was charged all of rcx in advance.
    short_count = 32,   ///< ...or all of ecx.
    tracing = 64,       ///< `detail` is the tracer's two borrowed registers, four bits each.
    checking = 128,     ///< Comparing the code with its translation.
    flags_in_rax = 256,   ///< And rax is in the Tables.
    clock_lent = 512,     ///< The clock is in the Tables, and not in its register.
    tested_ahead = 1024,  ///< The simulated cache has seen accesses that are yet to come.
  };
  CacheAddress code;
  protocol::Work potential;  ///< Done, but not yet shown by the weighted counters.
  uint16_t offset;           ///< From the fragment's base.
  uint16_t block;            ///< In the fragment.
  uint16_t flags;
  uint16_t detail;
  uint8_t run;
  x86::Reg spilled;  ///< Its value is in SLOT_SPILL.
};

using protocol::CounterMeaning;

struct Translation {
  Address base = 0;
  Address lowest = 0;  ///< The bounds of the instructions translated.
  Address highest = 0;
  CacheAddress start = CacheAddress::none;  ///< Where the runtime enters.
  std::vector<Entry> entries;
  std::vector<Mark> marks;
  std::vector<CounterMeaning> counters;
  std::vector<protocol::BlockRecord> blocks;
  std::vector<protocol::Probe> probes;
  std::vector<uint8_t> lengths;
  std::vector<uint8_t> bytes;
};

}  // namespace whittle::engine
