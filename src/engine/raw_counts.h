#pragma once

// The whole contract between the runtime, inside the measured processes, and the launcher.
//
// They share one sparse memory file, the arena, which the launcher holds: whatever kills a process, its counts stay.
//
//   0              Header           settings in; failures, questions and a doorbell out
//   run_state      (the runtimes' own: virtual time and process IDs)
//   space_offset   Space            one per address space, made by an exec or a fork
//    + log_offset  Record...        append-only: what each counter means, who used each bank
//    + bank_offset int64_t[]...     banks of counters; a thread counts into one bank at a time
//
// A forked space goes on with its parent's translations, so its log continues the parent's as it stood at the fork.
// Its banks start at zero, which is why nothing is counted twice.

#include <array>
#include <atomic>
#include <cstdint>

namespace whittle::raw {

constexpr uint32_t version = 2;

enum class Event : uint8_t { Ir, Rep, Sys, I1mr, ILmr, Dr, D1mr, DLmr, Dw, D1mw, DLmw, Bc, Bcm, Bi, Bim, none };
constexpr size_t event_count = static_cast<size_t>(Event::none);
constexpr size_t index(Event event) { return static_cast<size_t>(event); }
using Totals = std::array<int64_t, event_count>;

constexpr uint32_t nobody = UINT32_MAX;

/// What follows from the path through the code alone. References are left at zero unless caches are simulated.
struct Work {
  int32_t instructions = 0;
  int16_t reads = 0;
  int16_t writes = 0;

  Work operator+(Work other) const {
    return {instructions + other.instructions, static_cast<int16_t>(reads + other.reads),
            static_cast<int16_t>(writes + other.writes)};
  }
  Work operator-() const { return {-instructions, static_cast<int16_t>(-reads), static_cast<int16_t>(-writes)}; }
  Work& operator+=(Work other) { return *this = *this + other; }
  bool operator==(const Work&) const = default;
};

/// One step of a counter is `weight` of `event`, and some references, so a bank's totals are a dot product.
struct CounterMeaning {
  int32_t weight : 24;
  Event event : 8;
  int16_t reads = 0;
  int16_t writes = 0;

  static CounterMeaning of(Work work) { return {work.instructions, Event::Ir, work.reads, work.writes}; }
  void add_to(Totals& totals, int64_t steps) const {
    if (steps == 0 || event == Event::none) return;
    totals[index(event)] += steps * weight;
    totals[index(Event::Dr)] += steps * reads;
    totals[index(Event::Dw)] += steps * writes;
  }
};

/// The functions of the stand-in vDSO. Each is one system call, which does not count as one.
struct VdsoFunction {
  const char* name;
  uint32_t system_call;
};
constexpr std::array<VdsoFunction, 5> vdso_functions = {{{"__vdso_clock_gettime", 228},
                                                         {"__vdso_gettimeofday", 96},
                                                         {"__vdso_time", 201},
                                                         {"__vdso_getcpu", 309},
                                                         {"__vdso_clock_getres", 229}}};
constexpr uint64_t vdso_function_bytes = 16;
constexpr uint64_t vdso_function_address(size_t function) { return 0x800 + (function * vdso_function_bytes); }

// ---- The arena's layout ----

constexpr uint32_t max_spaces = (1U << 20) - 2;
constexpr uint32_t max_banks = 30'000;
constexpr uint32_t max_counters = 1U << 24;
constexpr uint64_t arena_bytes = uint64_t{1} << 62;
constexpr uint64_t run_state_offset = uint64_t{1} << 32;
constexpr uint64_t space_bytes = uint64_t{1} << 42;
constexpr uint64_t log_offset = 1U << 20;
constexpr uint64_t log_chunk_bytes = 1U << 19;  ///< No record crosses a multiple of this.
constexpr uint64_t call_nodes_offset = uint64_t{1} << 34;
constexpr uint64_t bank_bytes = uint64_t{max_counters} * sizeof(int64_t);
constexpr uint64_t space_offset(uint32_t space) { return (uint64_t{space} + 1) * space_bytes; }
constexpr uint64_t bank_offset(uint32_t bank) { return (uint64_t{1} << 36) + (bank * bank_bytes); }

/// The first counters of every bank count system calls by number; the last of them takes all higher numbers.
constexpr uint32_t syscall_counters = 512;

// ---- Header ----

enum class CpuModel : uint8_t { v2, v3, v4, native };

/// Each can be switched off, and no count may change.
enum Optimisation : uint32_t {
  speculation = 1U << 0,        ///< Translate past the first branch.
  linking = 1U << 1,            ///< Branch straight from one translation to another.
  spanning_tree = 1U << 2,      ///< Derive most blocks' counts from their neighbours'.
  dead_flags = 1U << 3,         ///< Count with one instruction where the flags are dead.
  dead_registers = 1U << 4,     ///< Count through a register that is about to be overwritten.
  return_prediction = 1U << 5,  ///< Keep calls and returns paired.
  short_jumps = 1U << 6,
  huge_pages = 1U << 7,
  inline_hits = 1U << 8,     ///< Find first-level hits without a call.
  sure_hits = 1U << 9,       ///< Leave out the tests of accesses that others stand for.
  near_counters = 1U << 10,  ///< Do without the GS prefix until a second thread starts.
};

struct CacheGeometry {
  uint32_t size_bytes, ways, line_bytes;

  bool operator==(const CacheGeometry&) const = default;
};

struct Settings {
  CpuModel cpu;  ///< The runtime lowers this where the host falls short.
  bool hermetic;
  bool wait_for_start;
  bool calls;
  bool cache_sim;
  bool branch_sim;
  uint32_t disabled_optimisations;
  uint64_t seed;
  CacheGeometry i1, d1, ll;
  std::array<char, 256> process;   ///< Empty for all.
  std::array<char, 2048> regions;  ///< Each name ends with a NUL.
};

/// Written by whoever comes first.
struct Notice {
  std::atomic<int32_t> times;
  int32_t error_number;  ///< Where the command could not be started.
  std::array<char, 1024> text;
};

/// The runtime reads no symbols. For `--region` and `--calls` it asks where an object's functions are.
struct Question {
  /// Bytes of the arena's file to lock. Unlike a process ID, a lock works in any namespace and ends with its holder.
  enum Lock : uint8_t { launcher_listens, asking };
  enum Role : uint8_t { function = 1, stub = 2, region = 4 };
  struct Place {
    uint64_t address;
    uint8_t roles;
    uint16_t region_name;  ///< An offset in `Settings::regions`.
  };
  std::atomic<uint32_t> asked;  ///< These two count the questions.
  std::atomic<uint32_t> answered;
  std::array<char, 4096> path;
  uint64_t inode;          ///< The path may mean another file to the launcher, or none.
  uint64_t answer_offset;  ///< In the arena; sorted by address.
  uint64_t answer_count;
};
constexpr uint64_t answers_offset = uint64_t{1} << 36;

struct Header {
  uint32_t version;
  int32_t launcher_pid;
  Settings settings;
  std::atomic<uint32_t> doorbell;  ///< A futex, rung when a space finishes or a question is asked.
  std::atomic<uint32_t> launcher_gone;
  std::atomic<uint32_t> spaces;
  std::atomic<uint32_t> processes;
  std::atomic<uint32_t> segments;
  std::atomic<uint32_t> threads_lost;  ///< Would not stop when their process ended.
  Notice failure;                      ///< The run cannot be counted.
  Notice uncounted;                    ///< A child ran natively.
  Notice rewritten;                    ///< A file changed while its code was mapped.
  Question question;
};

// ---- Spaces ----

enum class InputKind : uint8_t { clock, random, threads, signal, process_id, processes };

struct VaryingInput {
  int64_t times;
  uint64_t after_address;  ///< Just past the instruction that asked, in `object`.
  uint32_t object;
  InputKind kind;
  std::array<char, 19> what;
};

struct Space {
  /// A space that is `leaving` has stopped counting for an exec, which may yet fail.
  enum State : uint32_t { unborn, running, leaving, finished };
  std::atomic<uint32_t> state;
  int32_t pid;
  uint32_t parent;  ///< The space that this was forked from, or nobody.
  uint64_t parent_log_bytes;
  std::atomic<uint64_t> log_bytes;
  std::atomic<uint32_t> call_nodes;
  std::atomic<uint32_t> input_count;
  std::array<VaryingInput, 96> inputs;
};
static_assert(sizeof(Space) <= 4096);

/// One call path of one thread. The node's costs follow it, for each event that the run records.
struct CallNode {
  uint32_t parent;       ///< An earlier node of this space, or nobody.
  uint32_t function;     ///< The counter of the probe at its first instruction; nobody for a root.
  uint32_t first_child;  ///< These two are the runtime's own.
  uint32_t next_sibling;
  int64_t calls;
};
constexpr uint32_t max_call_nodes = 1U << 24;
constexpr size_t recorded_events(const Settings& settings) {
  return settings.cache_sim || settings.branch_sim ? event_count : index(Event::Sys) + 1;
}
constexpr size_t call_node_bytes(const Settings& settings) {
  return sizeof(CallNode) + (recorded_events(settings) * sizeof(int64_t));
}

// ---- The log ----

enum class RecordType : uint32_t { padding, object, unit, departure, process, thread, lease, region, segment };

/// Starts every record. `bytes` includes it and any trailing arrays or text, and is a multiple of 8.
struct Record {
  RecordType type;
  uint32_t bytes;
};

/// Followed by its path. Objects are numbered in the order of the log.
struct ObjectRecord : Record {
  static constexpr RecordType tag = RecordType::object;
  enum Kind : uint32_t { program, library, vdso, generated };
  Kind kind;
};

/// A block's way out: to a block of this unit or of an earlier one, by its number in the space, or one of these.
constexpr uint32_t no_edge = UINT32_MAX;
constexpr uint32_t outside = UINT32_MAX - 1;

struct Block {
  enum Flags : uint8_t { open = 1, counts_block = 2, counts_fall = 4 };
  uint16_t offset;
  uint16_t instructions;
  uint16_t size;
  uint8_t flags;  ///< An open block may be entered from outside any number of times.
  uint32_t taken;
  uint32_t fall;
};

/// `count` counters for consecutive events, at one instruction.
struct Probe {
  uint16_t offset = 0;
  uint16_t block = 0;  ///< In the unit.
  Event first_event = Event::none;
  uint8_t count = 0;
  bool leading_spare = false;     ///< One more counter comes first.
  Event each_time = Event::none;  ///< Needs no counter, as it happens whenever the instruction runs.
};

/// One translation. Followed by its blocks, its counters' meanings, its probes, each instruction's length and all their
/// bytes. Its counters are its blocks' (block before fall, in order) and then its probes'.
struct UnitRecord : Record {
  static constexpr RecordType tag = RecordType::unit;
  uint64_t base;  ///< What offsets are relative to, as an address in the object's file.
  uint32_t object;
  uint32_t first_block;
  uint32_t first_counter;
  uint32_t counters;
  uint16_t blocks;
  uint16_t probes;
  uint32_t instructions;
};

/// A counter of the times that a thread left a block before the instruction at `offset`, less the times it came back.
struct DepartureRecord : Record {
  static constexpr RecordType tag = RecordType::departure;
  uint32_t counter;
  uint32_t block;
  Work weight;
  uint16_t offset;
  bool block_counted;  ///< The block's own count includes this passage.
};

/// Followed by the name and the command line, each with a NUL.
struct ProcessRecord : Record {
  static constexpr RecordType tag = RecordType::process;
  uint32_t id;  ///< Unique in the run.
  uint32_t parent;
  int32_t pid;  ///< As the program sees it.
  bool selected;
};

/// Followed by its name. A later record for the same thread renames it.
struct ThreadRecord : Record {
  static constexpr RecordType tag = RecordType::thread;
  uint32_t process;
  uint32_t number;
};

/// From here on, what a bank gains is this thread's.
struct LeaseRecord : Record {
  static constexpr RecordType tag = RecordType::lease;
  uint32_t bank;
  uint32_t process;
  uint32_t thread;
  uint32_t region;   ///< Nobody outside every region.
  uint32_t segment;  ///< What a later request may name or discard.
  bool counted;
  Totals totals_before;
};

/// Followed by its name, as "outer/inner". Regions are numbered in the order of the log.
struct RegionRecord : Record {
  static constexpr RecordType tag = RecordType::region;
  uint32_t entries_counter;
};

/// Followed by a name for the segment, unless it is discarded.
struct SegmentRecord : Record {
  static constexpr RecordType tag = RecordType::segment;
  uint32_t segment;
  bool discarded;
};

}  // namespace whittle::raw
