#pragma once

// The log of an address space. It says what the runtime translated and who counted into which bank, which is all that
// the launcher needs to turn counters into costs by address, thread and region.
//
// Objects, places, regions, blocks and counters are numbered in the order in which the log introduces them. A truth
// is a `uint8_t`, because reading a `bool` that a stray store has hit would be undefined.

#include <cstdint>

#include "base/address.h"
#include "engine/protocol/counters.h"
#include "profile/kinds.h"

namespace whittle::protocol {

enum class RecordType : uint32_t {
  padding,
  object,
  place,
  fragment,
  early_exit,
  clearing,
  process,
  thread,
  lease,
  region,
  phase,
  code_name,
  call_root,
  call_costs,
  native_exec,
  benchmark,
  piece,
  arrival
};

/// Starts every record. `bytes` includes it and any trailing arrays or text, and is a multiple of 8.
struct Record {
  RecordType type;
  uint32_t bytes;
};

/// A file with code, or all of a space's generated code. Its path follows, ending with a NUL.
struct ObjectRecord : Record {
  static constexpr RecordType tag = RecordType::object;
  ObjectKind kind;
  uint64_t file_bytes = 0;  ///< If it is a file. Under another root, the path may mean another one to the launcher.
};

/// The start of a function, or a byte of an instruction that calls one. They are numbered from 1, so that a call node
/// of zeros names none.
struct PlaceRecord : Record {
  static constexpr RecordType tag = RecordType::place;
  FileAddress address;
  uint32_t object;
};

/// A line of the program's perf map, under `--script-functions`. The name follows, ending with a NUL.
struct CodeNameRecord : Record {
  static constexpr RecordType tag = RecordType::code_name;
  FileAddress address;
  uint64_t size;
  uint32_t object;
};

/// An edge leads to a block of the same fragment or of an earlier one, by its number, or is one of these.
constexpr uint32_t no_edge = UINT32_MAX;
constexpr uint32_t outside = UINT32_MAX - 1;

struct BlockRecord {
  enum Flags : uint8_t {
    open = 1,          ///< It may be entered from outside the flow graph, any number of times.
    counts_block = 2,  ///< It has a counter.
    counts_fall = 4,   ///< So has the edge by which it falls through.
    counts_taken = 8,  ///< So has the edge by which it branches.
    inlined = 16,      ///< It is a copy that serves one caller.
    counts = counts_block | counts_taken | counts_fall,
  };
  uint32_t offset;
  uint32_t instructions : 11;
  uint32_t size : 15;
  uint32_t flags : 6;
  uint32_t taken;
  uint32_t fall;
};

/// Events at one instruction. Its counters' meanings say which they are.
struct Probe {
  uint32_t offset = 0;
  uint16_t block = 0;  ///< Counted from the fragment's first.
  uint8_t counters = 0;
  Event each_time = Event::none;  ///< An event that needs no counter, as it happens whenever the instruction runs.
};

/// A fragment of the second tier has code of several mappings. Its offsets are addresses in memory, and each of these
/// says what those from `begin` on mean.
struct FragmentPart {
  FileAddress base;
  uint32_t begin;
  uint32_t object;
};

/// One translation. Six arrays follow: its FragmentParts, its BlockRecords, its CounterMeanings, its Probes, the length
/// of each instruction, and all their bytes. Its counters are its blocks' (for each: block, taken, fall) and then its
/// probes'.
struct FragmentRecord : Record {
  static constexpr RecordType tag = RecordType::fragment;
  FileAddress base;  ///< What the offsets are relative to.
  uint32_t object;
  uint32_t first_block;
  uint32_t first_counter;
  uint32_t counters;
  uint16_t blocks;
  uint16_t probes;
  uint16_t instructions;
  uint16_t parts = 0;
  uint32_t shelf = no_number;  ///< Of the mapping, if its code can be stored.
  uint32_t base_in_mapping = 0;
};

/// The cache has taken a piece of stored code, whose blocks and counters get the next numbers.
struct PieceRecord : Record {
  static constexpr RecordType tag = RecordType::piece;
  FileAddress mapping;  ///< Its start.
  uint32_t object;
  uint32_t page;  ///< Of the piece, in the arena.
  uint32_t first_block;
  uint32_t first_counter;
};

/// A thread came to code that could be stored, and the cache had no entry point for it.
struct ArrivalRecord : Record {
  static constexpr RecordType tag = RecordType::arrival;
  uint32_t shelf;
  uint32_t offset;  ///< In the mapping.
  uint8_t arrival;  ///< An `engine::Arrival`.
};

/// A new counter: the times that a thread left a block before the instruction at `offset`, less the times it came back.
struct EarlyExitRecord : Record {
  static constexpr RecordType tag = RecordType::early_exit;
  uint32_t counter;
  uint32_t block;
  Work weight;
  uint32_t offset;
  uint8_t block_counted;  ///< The block's own count includes the unfinished passage.
  uint8_t falls;          ///< The block's last instruction is a branch, and was not taken.
};

/// The code cache has been cleared, which ends a generation. Its banks will not change again, and the next numbers its
/// blocks and counters from the start.
struct ClearingRecord : Record {
  static constexpr RecordType tag = RecordType::clearing;
};

/// The name and the command line follow, each ending with a NUL.
struct ProcessRecord : Record {
  static constexpr RecordType tag = RecordType::process;
  uint32_t id;  ///< Unique in the run.
  uint32_t parent;
  int32_t pid;       ///< As the program sees it.
  uint8_t selected;  ///< 0 where `--process` names another.
};

/// The name follows, ending with a NUL. A later record for the same thread renames it.
struct ThreadRecord : Record {
  static constexpr RecordType tag = RecordType::thread;
  uint32_t process;
  uint32_t number;
};

/// Under `--region`, what a phase counts outside the chosen regions has this bit in its number. It is kept only if the
/// phase ends in a dump whose own name was chosen.
constexpr uint32_t outside_choice = 1U << 31;

/// From here until the bank's next lease, what the bank gains belongs to this thread, in this region.
struct LeaseRecord : Record {
  static constexpr RecordType tag = RecordType::lease;
  uint32_t bank;  ///< Unique in the run.
  uint32_t process;
  uint32_t thread;
  uint32_t region;  ///< no_number outside every region.
  uint32_t phase;   ///< no_number for a bank whose counts are thrown away.
  Totals totals_before;
  int64_t entries_before;
};

/// Its name follows, as "outer/inner", ending with a NUL.
struct RegionRecord : Record {
  static constexpr RecordType tag = RecordType::region;
};

/// Ends a phase, which is what a process counts between two requests to dump or zero its counts.
/// The name of the dump follows, ending with a NUL.
struct PhaseRecord : Record {
  static constexpr RecordType tag = RecordType::phase;
  uint32_t phase;
  uint8_t discarded;
  uint8_t chosen;  ///< `--region` names its dump.
  /// Of a harness's benchmark. 0 for a child that it started, whose phase is named before it has counted anything.
  int64_t iterations = 1;
  uint32_t started_in = no_number;  ///< For such a child: it is no part of the case if that phase is discarded.
  uint32_t process;
  uint32_t thread;  ///< The one that ended it.
};

// Only `whittle valgrind` logs the next three.

/// A root of the call paths, all of which are one thread's.
struct CallRootRecord : Record {
  static constexpr RecordType tag = RecordType::call_root;
  uint32_t node;
  uint32_t process;
  uint32_t thread;  ///< As stretches number it.
};

/// What call paths gained in a phase that has ended. Rows of 64-bit words follow, in order of node: the node, its calls
/// and its costs.
struct CallCostsRecord : Record {
  static constexpr RecordType tag = RecordType::call_costs;
  uint32_t phase;
  uint32_t rows;
};

/// A process is about to become a program that is not counted, or has failed to after all.
struct NativeExecRecord : Record {
  static constexpr RecordType tag = RecordType::native_exec;
  uint32_t process;
  uint8_t has_failed;
};

/// A harness has begun a benchmark, so a case of that name is due. The name follows, ending with a NUL. A later record
/// for the same one has a second text, which says why it will have no case after all.
struct BenchmarkRecord : Record {
  static constexpr RecordType tag = RecordType::benchmark;
};

}  // namespace whittle::protocol
