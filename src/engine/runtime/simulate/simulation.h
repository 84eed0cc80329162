#pragma once

// One thread's trace buffer, and the models that it is played through: caches, branch predictor and call tree.

#include <ucontext.h>

#include <optional>
#include <span>

#include "engine/runtime/simulate/branch_predictor.h"
#include "engine/runtime/simulate/call_tree.h"
#include "engine/runtime/simulate/first_level.h"
#include "engine/runtime/simulate/last_level.h"
#include "engine/runtime/thread.h"
#include "engine/translate/trace_format.h"

namespace whittle::engine {

class Simulation {
 public:
  /// Null where the run only counts.
  static Simulation* create();
  /// For another thread.
  void reset();
  /// Sets up the current thread's slots.
  void attach();
  void forked();

  /// Around each stay in the code cache.
  void reserve_registers(Thread& thread) {
    if (caches_) caches_->first_level.reserve_registers(thread.registers);
  }
  void release_registers(Thread& thread) {
    if (caches_) caches_->first_level.release_registers(thread.registers);
  }
  /// Only where caches are simulated.
  [[nodiscard]] const Tables& tables() const { return caches_->first_level.tables(); }

  /// Plays what is in the buffer. The thread is this one, or is stopped.
  void catch_up(Thread& thread);

  /// Translated code looks ahead of the cursor, and faults when the buffer is nearly full.
  [[nodiscard]] bool is_end_of_buffer(Address address) const;
  void empty_full_buffer(Thread& thread, std::span<greg_t> registers);

  // What the runtime does on the program's behalf.
  void counted(Thread& thread, protocol::CounterMeaning meaning, int64_t steps);
  void string_interrupted(Thread& thread);
  void enter_signal_stack(Thread& thread, Address stack_pointer);
  void stack_restored(Thread& thread);
  void forget_costs(Thread& thread);

 private:
  explicit Simulation(const protocol::Settings& settings);

  const trace::Entry* play_special(const trace::Entry* entry);
  void access(uint32_t counter, Address address, unsigned size);
  void missed(uint32_t counter, Address address, unsigned size);
  void add(uint32_t counter, int64_t steps);
  void branch(uint32_t counter, bool mispredicted);
  void finish_string(Address source, Address destination);
  void lanes(uint32_t counter, const trace::Entry* entry);
  void charge(Event event, uint64_t running_total);
  const trace::Entry* charge_totals(const trace::Entry* totals);

  struct Caches {
    Caches(const protocol::Settings& settings, ModelMemory memory)
        : first_level(settings, memory), last_level(settings.ll, memory) {}

    FirstLevel first_level;
    LastLevel last_level;
  };
  struct OpenString {
    uint32_t counter;
    Address source, destination;
    trace::StringTag tag;
  };

  trace::Entry* const buffer_;
  std::optional<Caches> caches_;
  BranchPredictor predictor_;
  std::optional<CallTree> calls_;
  OpenString string_{};
  std::array<uint64_t, event_table.size()> charged_{};  ///< The running totals, as far as the call tree has them.

  // Of the thread, while its buffer is played.
  int64_t* counters_ = nullptr;
  bool counted_ = false;
};

}  // namespace whittle::engine
