#pragma once

// Holds the translations of one address space. Code that is dropped stays where it is, because another thread may still
// be running it, until the whole cache is cleared. metering/clearing.h does that.

#include <memory>
#include <optional>
#include <set>

#include "engine/runtime/arena/counter_table.h"
#include "engine/runtime/arena/place_table.h"
#include "engine/runtime/arena/store_query.h"
#include "engine/runtime/cache/cache_memory.h"
#include "engine/runtime/cache/code_guards.h"
#include "engine/runtime/cache/fragment_map.h"
#include "engine/runtime/cache/named_code.h"
#include "engine/runtime/cache/undoable_links.h"
#include "engine/runtime/cache/waiting_entries.h"
#include "engine/runtime/memory/memory.h"

namespace whittle::engine {

struct SecondTier;

/// What any thread may read of the cache without a lock.
struct PublishedCode {
  CacheLayout layout;
  CodeIndex index;
  FragmentMap fragments;
  std::atomic<uint32_t> version = 0;     ///< Changes whenever translations are dropped.
  std::atomic<uint32_t> generation = 0;  ///< Changes whenever the cache is cleared.

  bool ticks = false;  ///< The code counts ticks, so its threads can be made to give up their turns.
};

struct Destination {
  enum class Status : uint8_t {
    ready,
    needs_hooks,     ///< The launcher has yet to be asked where the functions of this code's file are.
    needs_store,     ///< It has yet to be asked for a translation of this mapping.
    needs_clearing,  ///< The cache is full, or mostly dead.
    cannot_fetch,    ///< The program may not execute the byte at `fault_address`.
    invalid_opcode,
  };
  Status status = Status::ready;
  CacheAddress code = CacheAddress::none;
  Address fault_address{};
  std::optional<Hook> stop;  ///< Set at the start of a function that `FunctionStart::stops_thread`.
};

class CodeCache final : public PlaceNumbers, public KeptByFork, public EndedByExec {
 public:
  CodeCache(LogWriter& log, CounterTable& counters, PlaceTable& places, Images& images, Memory& memory,
            CodeGuards& guards);
  ~CodeCache();
  CodeCache(const CodeCache&) = delete;
  CodeCache& operator=(const CodeCache&) = delete;

  /// Starts with an empty cache at `place`. No thread may be in the old one, or mean to go back there.
  void start_at(AddressRange place, bool has_near_counters);
  /// Holds from the cache's next start on.
  void ask_for_ticks() { wants_ticks_ = true; }
  /// For when a clearing that is due cannot be done. Refuses the run if there is no room to go on.
  void postpone_clearing();
  /// From the next clearing on, translated code also adds up its work as it goes.
  void ask_for_running_total() { is_running_total_wanted_ = true; }
  [[nodiscard]] bool keeps_running_total() const { return options_.keeps_running_total; }

  [[nodiscard]] const PublishedCode& published() const { return published_; }

  /// Finds or makes the translation of `address`. The next such arrival, or the branch that ends at `branch_end`, will
  /// get there without the runtime.
  Destination reach(Address address, Arrival arrival, CacheAddress branch_end);

  /// What to ask the store about the code at `address`, if anything.
  std::optional<StoreQuery> store_query(Address address);
  /// Ignores the answer if the mapping or the cache has changed since the query was made.
  void take_stored_code(const StoreQuery& query, protocol::StoreAnswer answer);
  /// For a thread that has taken an unforeseen edge. It must step `counter` and go on to `target`. Once the branch that
  /// ends at `branch_end` is linked, translated code does both.
  struct Detour {
    uint32_t counter;
    Address target;
    CacheAddress branch_end;
  };
  Detour detour_for(CacheAddress end_of_unforeseen_branch);

  SecondTier& second_tier() { return *second_tier_; }

  /// Drops the translations of whatever changes to the program's memory have made wrong.
  void forget_dropped_code();
  /// The fragment that has this place no longer matches the program's code.
  void forget_fragment(CacheAddress code);
  /// The program has written a line to its perf map.
  void name_code(const protocol::PerfMapLine& line);
  /// Drops all translations. Those to come find their counters through the GS base alone.
  void forget_near_counters();
  /// The program has installed a handler for faults, which could see the flags at any access to memory.
  void note_fault_handler();
  /// Makes every return to `address` enter the runtime.
  void watch_returns_to(Address address);
  /// Makes the next indirect call or jump to `address` enter the runtime.
  void forget_landings(Address address);

  /// The counter of the times that threads left their block at `code`, which has `mark`, before the program's
  /// instruction at `offset`. It is made when that first happens, so that the common path pays nothing for it.
  uint32_t early_exit_counter(CacheAddress code, const Mark& mark, uint32_t offset);

  /// A new counter whose steps stand for the one instruction at `address`. No code steps it.
  uint32_t add_instruction_counter(Address address, uint8_t length);
  /// New counters for these events of the instruction that has the byte at `address`. Returns the first.
  uint32_t add_probe(Address address, std::initializer_list<Event> events);
  uint32_t number_of(Address address) override;
  /// Under `--calls`, the number of the function that starts at `address`, or 0.
  uint32_t function_at(Address address);

  /// Decodes the program's instruction at `address`, which has been translated.
  const x86::Shape& shape_at(Address address);

 private:
  friend class Promotion;

  /// Zydis reads its stack protector's canary through FS, which the program may have left at zero.
  class Decoding {
   public:
    explicit Decoding(const CodeCache& cache) { set_fs_base(cache.own_fs_base_); }
    ~Decoding() { set_fs_base(program_fs_base_); }
    Decoding(const Decoding&) = delete;
    Decoding& operator=(const Decoding&) = delete;

   private:
    uint64_t program_fs_base_ = fs_base();
  };

  [[nodiscard]] bool promotes_at_once() const {
    return options_.has_second_tier() && !options_.uses(Optimisation::profiled_tiering);
  }
  void forget_all_code();
  void forget_guess(Address target);

  const Image& image_at(Address address);
  const Image& image_at(const Mapping& mapping, Address address);
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool awaits_store(const Mapping& mapping) const;
  [[nodiscard]] bool has_room_for(const PieceHeader& piece, const Mapping& mapping) const;
  void place_piece(const PieceHeader& piece, protocol::PieceExtent extent, Mapping& mapping);
  void publish_landings(const PlacedPiece& piece);
  void log_arrival(const Mapping& mapping, Address address, Arrival arrival);
  [[nodiscard]] bool is_unnamed_start(const Image& image, Address address) const;
  uint32_t add_early_exit(protocol::EarlyExitRecord record);
  [[nodiscard]] bool is_due_for_clearing() const;
  [[nodiscard]] const EntryPoint* reusable_block(const Mapping& mapping, Address address, Arrival arrival) const;
  Destination translate(Mapping& mapping, Address address, Arrival arrival, const Hook* stop);
  void link_branch(CacheAddress branch_end, const Mapping& mapping, Address address, Arrival arrival);
  CodeView snapshot(const Mapping& mapping, Address address);
  void record(const Translation& translation, const TranslationRequest& request, const Mapping& mapping,
              CacheAddress begin);
  /// `placed` needs only what the translation does not say.
  void record(const protocol::FragmentRecord& record, std::span<const protocol::FragmentPart> parts,
              const Translation& translation, PlacedFragment placed);
  void publish(const Translation& translation, const Hook* stop);
  template <typename Predicate>
  void withdraw(Address begin, Address end, Predicate is_doomed) {
    undoable_links_.undo(begin, end);
    published_.index.remove(begin, end, is_doomed, [this](const EntryPoint& entry) { disable(entry); });
  }
  void disable(const EntryPoint& entry);
  void watch_generated_functions();
  Work work_between(CacheAddress begin, CacheAddress end);

  static constexpr size_t snapshot_bytes_before = 1024;
  static constexpr size_t snapshot_bytes_after = 3072;

  LogWriter& log_;
  CounterTable& counters_;
  PlaceTable& places_;
  Images& images_;
  Memory& memory_;
  CodeGuards& guards_;
  UndoableLinks undoable_links_;
  NamedCode named_code_{log_, images_};
  TranslatorOptions options_;
  PublishedCode published_;
  WaitingEntries waiting_entries_;
  std::map<uint32_t, uint32_t> times_taken_;  ///< Of each piece, by its page.
  Translator& translator_;
  const uint64_t own_fs_base_ = fs_base();
  uint32_t block_count_ = 0;
  uint64_t dead_bytes_ = 0;
  size_t fragments_allowed_;  ///< Before the next clearing.
  bool is_running_total_wanted_ = false;
  Address first_instruction_{};
  bool wants_ticks_ = false;
  bool has_fault_handler_ = false;
  std::set<Address> watched_returns_;
  /// Under `--calls`, where calls have gone in generated code that has not changed since. It outlasts the translations.
  std::set<Address> generated_functions_;
  /// By the place of the exit. That of an unforeseen edge is the last byte of its branch.
  std::map<CacheAddress, uint32_t> early_exit_counters_;
  std::unique_ptr<SecondTier> second_tier_;  ///< It is made anew with each cache.
  /// Other threads may be running hot code that has gone stale.
  bool must_be_cleared_ = false;
  std::array<uint8_t, snapshot_bytes_before + snapshot_bytes_after + x86::longest_instruction> snapshot_;
};

}  // namespace whittle::engine
