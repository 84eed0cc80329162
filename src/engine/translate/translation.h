#pragma once

// What goes into the translator and what comes out of it.

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "engine/models/first_level_layout.h"
#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/translate/code_index.h"
#include "engine/translate/flavour.h"

namespace whittle::engine {

using protocol::CounterMeaning;
using protocol::Optimisation;
using protocol::Work;

/// How control comes to an address, which decides what its translation must start with.
enum class Arrival : uint8_t { by_return, by_indirect_jump, by_indirect_call, by_call, by_jump };

constexpr bool is_call(Arrival arrival) { return arrival == Arrival::by_call || arrival == Arrival::by_indirect_call; }

/// The entry point through which such an arrival does without the runtime.
constexpr EntryPoint::Kind entry_kind(Arrival arrival) {
  switch (arrival) {
    case Arrival::by_return:
      return EntryPoint::Kind::return_landing;
    case Arrival::by_indirect_jump:
      return EntryPoint::Kind::jump_landing;
    case Arrival::by_indirect_call:
      return EntryPoint::Kind::call_landing;
    case Arrival::by_call:
      return EntryPoint::Kind::call_entry;
    case Arrival::by_jump:
      break;
  }
  return EntryPoint::Kind::block;
}

/// Under `--cache-sim`, translated code keeps these four for the tests that first_level_layout.h shows, and the
/// program's values of them live in memory. They are the registers that compilers reach for last.
namespace reserved {
constexpr x86::Reg cell = x86::Reg::r8;
constexpr x86::Reg address = x86::Reg::r9;
constexpr x86::Reg clock = x86::Reg::r10;
constexpr x86::Reg tables = x86::Reg::r11;
constexpr x86::RegSet all = bit(cell) | bit(address) | bit(clock) | bit(tables);
/// In the order of `CacheTables::program_registers`. The fourth is in a slot, which needs no register to reach.
inline constexpr std::array kept_in_tables = {cell, address, clock};
/// What lies this far from the start of the CacheTables.
constexpr x86::Mem in_tables(size_t offset) {
  return {tables, static_cast<int32_t>(offset) - models::CacheTables::register_bias};
}
}  // namespace reserved

/// The runtime's routines and tables that translated code refers to.
struct Glue {
  CacheAddress enter_runtime;
  CacheAddress code_changed;    ///< Restores what a check of the code borrowed, then enters the runtime.
  CacheAddress stack_switched;  ///< Like a missed jump, but always enters the runtime.
  std::array<CacheAddress, EntryPoint::landing_kinds> missed_landing;
  CacheAddress missed_data;
  CacheAddress missed_code;
  CacheAddress call_event;  ///< Takes a CallEvent in rcx.
  CacheAddress landing_tables;
  CacheAddress vector_state_masks;  ///< For each low byte of an XSAVE mask, what the CPU model keeps.
  CacheAddress near_counters;
};

struct TranslatorOptions : Flavour {
  TranslatorOptions(const Flavour& flavour, const Glue& glue) : Flavour(flavour), glue(glue) {}

  [[nodiscard]] x86::RegSet reserved_registers() const { return cache_sim ? reserved::all : 0; }

  Glue glue;
  models::CellTable data_cells = models::CellTable::for_data(d1);
  models::CellTable code_cells = models::CellTable::for_code(i1, d1);
};

/// A `protocol::FunctionStart`, where it has been loaded. Each starts a fragment of its own.
struct Hook {
  Address address;
  uint8_t roles;  ///< With none, this only marks where the function before it ends.
  uint8_t heap_function;
  uint16_t region_name;
  protocol::StringCode string_code;
  uint8_t harness_hook;
  protocol::GoRole go_role;

  static Hook of(const protocol::FunctionStart& start, LoadBias bias) {
    return {bias.in_memory(start.address),
            start.roles,
            start.heap_function,
            start.region_name,
            start.string_code,
            start.harness_hook,
            start.go_role};
  }
  [[nodiscard]] bool stops_thread() const { return (roles & protocol::FunctionStart::stops_thread) != 0; }
};
static_assert(std::has_unique_object_representations_v<Hook>, "its bytes are hashed, so it must have no padding");

/// The translator writes one of these into the cache for each routine that `--string-work` charges.
struct StringEntry {
  Hook hook;
  uint32_t counter;  ///< Of `StrWork`, at the routine's first instruction.
  uint32_t unused = 0;
};

/// True where an instruction in the cache can name `address` in 32 bits.
constexpr bool is_near(Address address) { return value(address) < 0x8000'0000; }

/// Executable memory around the address to translate.
struct CodeView {
  Address begin{};
  Address end{};
  const uint8_t* bytes = nullptr;
  /// Stable code changes only through a system call, and then all of its translations go together. Other code is
  /// compared with its translation as it runs.
  bool stable = true;
  std::span<const Hook> hooks;  ///< Sorted.
  /// Only for code that is to be stored: a bit for each byte, which is set in the instructions that are known to run.
  const uint8_t* foreseen = nullptr;
  // These two are only for code that is not stable.
  bool has_check_switches = false;  ///< The runtime may guard its pages, and then switches the comparisons off.
  bool has_undoable_links = false;  ///< The runtime links its direct branches, and undoes that when a target goes.

  [[nodiscard]] bool is_for_store() const { return foreseen != nullptr; }
  [[nodiscard]] bool is_foreseen(Address address) const {
    return contains(address) && (foreseen[(address - begin) / 8] >> ((address - begin) % 8) & 1) != 0;
  }
  [[nodiscard]] bool contains(Address address) const { return address >= begin && address < end; }
  [[nodiscard]] const uint8_t* at(Address address) const { return bytes + (address - begin); }
  [[nodiscard]] std::span<const uint8_t> from(Address address) const { return {at(address), end - address}; }
};

/// The first hook at or after `address`, or null.
inline const Hook* next_hook(std::span<const Hook> hooks, Address address) {
  const auto hook = std::ranges::lower_bound(hooks, address, {}, &Hook::address);
  return hook == hooks.end() ? nullptr : &*hook;
}

inline const Hook* hook_at(std::span<const Hook> hooks, Address address) {
  const Hook* hook = next_hook(hooks, address);
  return hook != nullptr && hook->address == address && hook->roles != 0 ? hook : nullptr;
}

/// Gives the numbers by which call paths name the program's instructions.
class PlaceNumbers {
 public:
  virtual uint32_t number_of(Address address) = 0;

 protected:
  ~PlaceNumbers() = default;
};

/// All of the program that the second tier may copy or link to: stable code of files, which is near.
class ProgramView {
 public:
  /// Null where there is no such code. What is translated is thrown away if any mapping that this has given changes.
  virtual const CodeView* code_at(Address address) = 0;
  /// As `CodeIndex::find`, but it also knows the blocks of stored code that are not in the index yet.
  virtual const EntryPoint* entry_at(Address address, EntryPoint::Kind kind) = 0;
  /// Whether the second tier has a block that starts there, and that is to stay.
  virtual bool is_promoted(Address address) = 0;

  struct Pointer {
    Address target;
    bool is_constant;  ///< The program cannot change it without the translation being thrown away.
  };
  virtual std::optional<Pointer> pointer_at(Address place) = 0;
  /// Whether an indirect branch may go straight to `target`. It may not where the runtime wants to see it arrive.
  virtual bool may_guess(Address target) = 0;

 protected:
  ~ProgramView() = default;
};

struct TranslationRequest {
  Address address{};
  Arrival arrival = Arrival::by_jump;
  CodeView code;
  uint32_t first_block = 0;
  uint32_t first_counter = 0;
  PlaceNumbers* places = nullptr;  ///< Needed under `--calls`.
  /// Only for the second tier. Then `code` spans all near addresses, and may be read only where this has code.
  ProgramView* program = nullptr;
  /// Only for the second tier: no handler would see a fault. The translation is thrown away if one is installed.
  bool are_faults_fatal = false;
};

/// Why translated code entered the runtime. The translator writes these into the cache, as constants.
struct CacheExit {
  enum class Kind : uint8_t {
    missed,                     ///< An indirect branch's target has no landing yet.
    unlinked,                   ///< A direct branch's target had no translation when the branch was translated.
    unforeseen,                 ///< The thread has taken an `UnforeseenEdge`, whose branch ends at `origin`.
    service,                    ///< An instruction that the runtime does for the program, such as `syscall`.
    request,                    ///< A request made through whittle.h or Valgrind's headers.
    code_changed,               ///< The `length` bytes at `target` have changed, unless SLOT_CHECKS_LEFT has run out.
    stack_switched,             ///< The stack pointer was loaded, which may have ended a region.
    left_go_function,           ///< By an indirect branch. `length` is the function's `GoRole`.
    trace_due,                  ///< The trace must be played before the next instruction.
    out_of_fuel,                ///< A backward branch has burnt the last tick.
    out_of_fuel_in_function,    ///< The same, where it loops back to a function's start without calling it.
    heap_function_entered,      ///< `length` is its row of `heap_functions`.
    string_routine_entered,     ///< `target` is where its `StringEntry` lies.
    allocator_returns,          ///< `target` is the number of instructions that the running total lacks.
    stack_loaded_in_allocator,  ///< An exception or `longjmp` may be leaving it.
    alarm,                      ///< The first tier's loops have used up the thread's patience.
    busy_exit,                  ///< An unforeseen edge of the second tier has been taken many times.
    interrupted,                ///< A signal's handler sent the thread here.
  };
  Kind kind = Kind::missed;
  Arrival arrival = Arrival::by_jump;
  x86::Service service = x86::Service::none;
  uint8_t length = 0;                        ///< Of a service's instruction.
  CacheAddress origin = CacheAddress::none;  ///< The end of an unlinked branch; else a place that has a mark.
  Address target{};                          ///< Where the program goes on.
};

/// Maps a stretch of the cache back to the program. Places without a mark are inside added code: a signal that arrives
/// there steps on to the next mark that is `stoppable`, and nothing there can fault.
struct Mark {
  enum Flags : uint16_t {
    copied = 1,           ///< These are the program's own bytes, so its address moves with the cache's.
    stoppable = 2,        ///< An asynchronous signal may be taken here.
    block_counted = 4,    ///< The block's count includes this passage already.
    extra_word = 8,       ///< The stack has a word that the program has not pushed yet.
    repeating = 16,       ///< A counter was charged all of rcx in advance. `detail` is that counter, in the fragment.
    short_count = 32,     ///< With `repeating`: the instruction counts in ecx.
    tracing = 64,         ///< Writing the trace has borrowed two registers. `detail` has them, in four bits each.
    checking = 128,       ///< The code is being compared. The last `jne` of that is `detail` bytes after `code`.
    flags_in_rax = 256,   ///< The flags are in rax, and rax is in the CacheTables.
    clock_lent = 512,     ///< The clock is in the CacheTables, and not in its register.
    tested_ahead = 1024,  ///< The simulated cache has seen accesses that are yet to come.
    presuming = 2048,     ///< The code goes on by what it has tested earlier, which a handler could change.
    betting = 4096,       ///< A branch's target is being read. `detail` bytes after `code`, it counts as another one.
  };
  CacheAddress code;
  Work potential;   ///< Work that is done, but that the weighted counters do not show yet.
  uint32_t offset;  ///< Of the program's instruction, from the fragment's base.
  uint16_t block;   ///< Counted from the fragment's first.
  uint16_t flags;
  uint16_t detail;
  uint8_t size;      ///< A mark that is `copied` also covers the place just after its last byte.
  x86::Reg spilled;  ///< A register whose value is in SLOT_SPILL.

  [[nodiscard]] bool has(Flags flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool covers(CacheAddress place) const { return place - code < size + (has(copied) ? 1 : 0); }
};

static_assert(std::has_unique_object_representations_v<Mark>, "stored marks are packed by their differences");

/// A way out of stored or hot code that has seldom or never been taken: one side of a conditional branch, or a failed
/// check of a return address. It is no part of the flow graph, so it costs no counter. A thread that takes it has left
/// its block early.
struct UnforeseenEdge {
  /// The stub puts this and `branch_end` in SLOT_EXIT.
  static constexpr uint32_t exit_flag = 1U << 31;

  CacheAddress branch_end;
  uint32_t target;      ///< It is near.
  Work potential;       ///< As in a mark.
  uint32_t end_offset;  ///< Of what has run of the block, from the fragment's base.
  uint16_t block;
  uint8_t falls;          ///< 1 where it is the way on to the next instruction.
  uint8_t block_counted;  ///< As in a mark.
  uint32_t live_flags;
};

/// A direct branch that is not linked yet. In code for the store it has no stub either.
struct LooseBranch {
  CacheAddress end;
  Arrival arrival;
  Address target;
};

/// The jump to a comparison of `size` bytes at `address`. instruments/code_check.h says how it is switched off.
struct CheckSwitch {
  Address address;
  CacheAddress start;  ///< Before any padding. It has a mark.
  CacheAddress end;
  uint8_t size;
};

/// One fragment's description. Its code is in the cache already.
struct Translation {
  Address base{};
  Address lowest{};  ///< The bounds of the instructions translated.
  Address highest{};
  CacheAddress start = CacheAddress::none;  ///< Where the runtime enters.
  std::vector<EntryPoint> entries;
  std::vector<Mark> marks;
  std::vector<CheckSwitch> check_switches;

  // For the launcher; protocol/records.h describes them.
  std::vector<CounterMeaning> counters;
  std::vector<protocol::BlockRecord> blocks;
  std::vector<protocol::Probe> probes;
  std::vector<uint8_t> lengths;
  std::vector<uint8_t> bytes;

  // Only in code for the store, and in the second tier.
  std::vector<UnforeseenEdge> unforeseen_edges;
  std::vector<LooseBranch> loose_branches;

  /// Its arrays are to follow.
  [[nodiscard]] protocol::FragmentRecord record(const TranslationRequest& request) const {
    return {.first_block = request.first_block,
            .first_counter = request.first_counter,
            .counters = static_cast<uint32_t>(counters.size()),
            .blocks = static_cast<uint16_t>(blocks.size()),
            .probes = static_cast<uint16_t>(probes.size()),
            .instructions = static_cast<uint16_t>(lengths.size())};
  }
};

/// What the index is to have of an entry point. A function that stops its thread gets none that translated code can
/// find, so that every arrival goes to the runtime.
inline std::optional<EntryPoint> as_published(EntryPoint entry, const Hook* stop) {
  if (stop == nullptr || entry.address != stop->address) return entry;
  if (entry.kind != EntryPoint::Kind::block) return std::nullopt;
  entry.kind = EntryPoint::Kind::watched_block;
  return entry;
}

}  // namespace whittle::engine
