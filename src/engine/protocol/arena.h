#pragma once

// The runtimes, inside the measured processes, and the launcher share one sparse file in memory: the arena. The
// launcher holds it open, so whatever kills a process, its counts stay.
//
//   0                      Header          settings go in; failures, queries and a doorbell come out
//   run_state_offset                       what the runtimes share among themselves: virtual time and IDs
//   answers_offset         FunctionStart   the launcher's answers to queries
//   pieces_offset          PieceHeader     stored code, which the launcher puts here for the runtimes to copy
//   switches_offset        Switch          who ran when, if the settings ask for that
//   space_offset(n)        SpaceHeader     one for each address space, which an exec or a fork makes
//     + exec_state_offset                  what the runtime before an exec leaves for the one after it
//     + call_nodes_offset  CallNode        the call paths of `--calls`
//     + heap_rows_offset   HeapRow         the call sites of `--heap`
//     + log_offset         Record          append-only: what each counter means, and who used each bank
//   bank_offset(b)         int64_t         a bank of counters; a thread counts into one bank at a time
//
// A forked space goes on with its parent's translations, so its log continues the parent's as that stood at the fork.
// Its banks start at zero, which is why nothing is counted twice.
//
// All of this is mapped in the measured program, which may write to it by mistake. The launcher trusts none of it.

#include <array>
#include <atomic>
#include <cstdint>

#include "base/address.h"
#include "engine/protocol/counters.h"
#include "engine/protocol/go_runtime.h"
#include "engine/protocol/settings.h"
#include "engine/protocol/store.h"
#include "engine/protocol/string_routines.h"
#include "engine/protocol/valgrind_settings.h"
#include "profile/heap_counts.h"
#include "profile/kinds.h"

namespace whittle::protocol {

constexpr uint32_t version = 10;

// ---- Layout ----

constexpr uint32_t max_spaces = (1U << 20) - 2;
constexpr uint32_t max_banks = 30'000;  ///< In one space at a time.
constexpr uint32_t max_places = 1U << 24;
constexpr uint32_t max_call_nodes = 1U << 25;
constexpr uint32_t max_heap_rows = 1U << 23;

constexpr uint64_t arena_bytes = uint64_t{1} << 62;
constexpr uint64_t run_state_offset = uint64_t{1} << 32;
constexpr uint64_t answers_offset = uint64_t{1} << 36;
constexpr uint64_t pieces_offset = uint64_t{1} << 38;
constexpr uint64_t switches_offset = uint64_t{1} << 40;
constexpr uint64_t max_switches = uint64_t{1} << 24;
constexpr uint64_t space_bytes = uint64_t{1} << 41;
constexpr uint64_t space_offset(uint32_t space) { return (uint64_t{space} + 1) * space_bytes; }

constexpr uint64_t exec_state_offset = 4096;  ///< The kernel finds pages that lie together at less cost.
constexpr uint64_t call_nodes_offset = uint64_t{1} << 34;
constexpr uint64_t heap_rows_offset = uint64_t{1} << 35;
constexpr uint64_t log_offset = uint64_t{1} << 36;
constexpr uint64_t log_chunk_bytes = 1U << 19;  ///< No record crosses a multiple of this.

constexpr uint64_t bank_bytes = uint64_t{max_counters} * sizeof(int64_t);
constexpr uint64_t bank_offset(uint32_t bank) { return space_offset(max_spaces) + (bank * bank_bytes); }
static_assert(bank_offset(UINT32_MAX) < arena_bytes);

/// The launcher holds a lock on this byte of the arena's file for as long as it lives. Unlike a process ID, a lock
/// means the same in every namespace and ends with its holder. The runtimes lock later bytes for the same reason.
constexpr int64_t launcher_alive_byte = 0;
/// The asker of a PathQuery locks this one, and the kernel then tells the launcher its ID in the launcher's namespace.
constexpr int64_t path_askers_byte = int64_t{3} << 61;

// ---- The run ----

/// A message for the launcher. The first to post one writes the text; later ones are only counted.
struct Notice {
  std::atomic<int32_t> times;
  int32_t error_number;  ///< Why the command could not be started; else 0.
  std::array<char, 1024> text;
};

/// The first instruction of a function that one of the run's options cares about.
struct FunctionStart {
  enum Role : uint8_t { function = 1, plt_stub = 2, region = 4, heap = 8, string = 16, harness = 32, go = 128 };
  /// Every arrival at such a function goes by way of the runtime, which may then change where the thread counts.
  static constexpr uint8_t stops_thread = region | harness | go;

  FileAddress address;
  uint8_t roles;
  uint16_t region_name;   ///< An offset in `Settings::regions`.
  uint8_t heap_function;  ///< A row of `heap_functions`.
  StringCode string_code;
  uint8_t harness_hook;  ///< A row of the harness's hooks.
  GoRole go_role;        ///< It has the role `go` only if this stops the thread.
};

/// The runtime reads no symbols, so it asks the launcher where the functions of a file start, one query at a time.
struct FunctionQuery {
  std::atomic<uint32_t> asked;     ///< How many queries there have been.
  std::atomic<uint32_t> answered;  ///< A futex.
  std::array<char, 4096> path;
  uint64_t inode;          ///< The path may mean another file to the launcher, or none.
  uint64_t answer_offset;  ///< Where in the arena the FunctionStarts are, sorted by address.
  uint64_t answer_count;
};

/// A process in a chroot or a sandbox has other paths for its files than the launcher has, and without /proc it cannot
/// even learn its own. So it asks the launcher, which looks at its descriptor from outside. A descriptor of /proc that
/// the runtime kept would answer more cheaply, but the program could leave its sandbox through that.
struct PathQuery {
  using Text = std::array<char, 4096>;

  std::atomic<uint32_t> asked;     ///< How many queries there have been.
  std::atomic<uint32_t> answered;  ///< A futex.
  int32_t descriptor;
  uint64_t device;
  uint64_t inode;
  Text own_path;        ///< The launcher fills it in if the runtime could not, and it can.
  Text launchers_path;  ///< The answer; empty if the file has no known path.
};

struct SentSignal {
  int32_t sender;
  uint32_t milliseconds;  ///< The low bits of CLOCK_MONOTONIC when it arrived.
};

/// In a run that takes turns: a task goes on with the program, and another was the last to run any of it.
struct Switch {
  int64_t nanoseconds;  ///< On the virtual clock.
  Address address;
  int32_t task;  ///< Its virtual ID.
  int32_t call;  ///< The system call that it is in, or -1.
};

struct Header {
  uint32_t version;
  int32_t launcher_pid;
  Settings settings;
  std::atomic<uint32_t> doorbell;  ///< A futex, rung when a space finishes or a query is asked.
  std::atomic<uint32_t> launcher_gone;

  // The next unused number of each kind.
  std::atomic<uint32_t> spaces;
  std::atomic<uint32_t> processes;
  std::atomic<uint32_t> phases;
  std::atomic<uint32_t> banks;

  std::atomic<uint32_t> threads_lost;  ///< Threads that would not stop when their process ended.
  /// Children of `vfork` that were killed. Their space lives on, so only their parents can tell.
  std::atomic<uint32_t> killed_after_vfork;
  Notice failure;     ///< The run cannot be counted.
  Notice uncounted;   ///< A child ran natively.
  Notice rewritten;   ///< A file changed while its code was mapped.
  Notice miscounted;  ///< A region's count has turned out to be wrong.
  /// Under turns, why the run is not repeatable: a clause that names the process, the call and the place.
  Notice unrepeatable;
  Notice deadlock;                 ///< Under turns, every task waits for another. The text has a line for each.
  std::atomic<uint64_t> switches;  ///< Only the first `max_switches` are kept.
  /// By number, the system calls whose answers `--hermetic` could not fix. The last stands for all higher ones.
  std::array<std::atomic<uint8_t>, system_call_counters> unrepeatable_calls;
  /// By signal, the last that `kill` sent to the command's own process.
  std::array<std::atomic<SentSignal>, 32> sent_signals;
  FunctionQuery query;
  ValgrindSettings valgrind;
  StoreQueries store_queries;
  StoreListing store;
  PathQuery path_query;
};

// ---- Each address space ----

/// One place at which the program consumed something that may differ on the next run.
struct InputNote {
  int64_t times;
  FileAddress after;  ///< Just past the instruction that asked, in `object`.
  uint32_t object;
  InputKind kind;
  std::array<char, 19> what;
};

/// The calls of one kind that came from one place.
struct HeapRow {
  /// Places, as in a profile's HeapUse. Zeros follow the last.
  using Path = std::array<uint32_t, 64>;

  Path path;
  HeapAction action;
  /// Copying what is live to every row at each new peak would take too long. A row does that just before it next
  /// changes, so unless this is the number of the latest peak, what is left is also what was live then.
  uint64_t peak_number;
  HeapCounts counts;
};

struct HeapHeader {
  std::atomic<uint32_t> rows;
  int64_t peak;
  uint64_t peak_number;
};

struct SpaceHeader {
  /// A space that is `leaving` has stopped counting for an exec, which may yet fail.
  enum State : uint32_t { unborn, running, leaving, finished };

  std::atomic<uint32_t> state;
  int32_t pid;
  uint32_t parent;  ///< The space that this was forked from, or no_number.
  uint64_t parent_log_bytes;
  std::atomic<uint64_t> log_bytes;
  std::atomic<uint32_t> call_nodes;
  std::atomic<uint32_t> input_count;
  HeapHeader heap;
  std::array<InputNote, 96> inputs;
};
static_assert(sizeof(SpaceHeader) <= 4096);

/// One call path of one thread. Its costs follow it, as `call_node_events` numbers of 64 bits.
///
/// A node has the first site that called it. Calls from each other site are also in a child that is no path, whose
/// function is `other_calls` and whose costs are inclusive. Where those calls lead back into their caller, that child
/// has one of its own, `inner_runs`, with the part of the cost that the caller's inner runs had.
struct CallNode {
  static constexpr uint32_t other_calls = max_places;
  static constexpr uint32_t inner_runs = max_places + 1;

  uint32_t parent;    ///< An earlier node of this space, or no_number.
  uint32_t function;  ///< A place in the log; no_number for a root.
  uint32_t first_child;
  uint32_t next_sibling;
  int64_t calls;
  uint32_t call_site : 24;  ///< A place too, or 0 where it is unknown.
  /// How many other functions lie between this one and its run further up the path. 0 if there is no such run.
  uint32_t cycle_length : 8;
  uint32_t only_site;  ///< The same again if the node is for no other site, and else no_number.
};

/// A node has a cost for each row of the table of events, up to the last that the run records.
constexpr size_t call_node_events(const Settings& settings) {
  size_t count = event_table.size();
  while (count > 0 && !settings.recorded_events[count - 1]) --count;
  return count;
}
constexpr size_t call_node_bytes(const Settings& settings) {
  return sizeof(CallNode) + (call_node_events(settings) * sizeof(int64_t));
}

}  // namespace whittle::protocol
