#pragma once

#include <optional>
#include <span>

#include "engine/models/branch_predictor.h"
#include "engine/models/call_tree.h"
#include "engine/models/first_level.h"
#include "engine/models/last_level.h"
#include "engine/models/trace.h"

namespace whittle::models {

/// Where the costs of a trace go.
struct Ledger {
  int64_t* counters = nullptr;
  const protocol::CounterMeaning* meanings = nullptr;
  bool is_counted = false;  ///< Outside a region the models are kept up to date, but call paths gain nothing.
};

/// All that a thread has executed. Translated code keeps these under `--calls`, and call paths gain their differences.
struct RunningTotals {
  uint64_t instructions = 0;
  uint64_t reads = 0;
  uint64_t writes = 0;
};

/// Plays one thread's trace through the models that the run has: caches, branch predictor and call tree.
class TracePlayer {
 public:
  /// `call_nodes` is used only with `--calls`.
  TracePlayer(const protocol::Settings& settings, ModelMemory& memory, const CallNodeStore& call_nodes);

  /// Makes the models as they are at the start of a thread.
  void reset();

  /// It reads a little beyond the end of `entries`, to prefetch. `now` is what the thread had executed by their end.
  void play(std::span<const trace::Entry> entries, const Ledger& ledger, const RunningTotals& now);
  /// Ends a string instruction that a signal cut short, given where its two pointers stood. Follows `play`.
  void finish_string(Address source, Address destination);

  /// Null where the run does not have that model.
  FirstLevel* first_level() { return caches_ ? &caches_->first_level : nullptr; }
  CallTree* call_tree() { return calls_ ? &*calls_ : nullptr; }

 private:
  struct Caches {
    Caches(const protocol::Settings& settings, ModelMemory& memory)
        : first_level(settings, memory), last_level(settings.ll, memory) {}

    FirstLevel first_level;
    LastLevel last_level;
  };
  struct OpenString {
    uint32_t counter;
    Address source;
    Address destination;
    trace::StringTag tag;
  };

  // These three return the entry after those that they used.
  const trace::Entry* play_special(const trace::Entry* entry);
  const trace::Entry* play_stack_event(trace::Kind kind, const trace::Entry* entry);
  const trace::Entry* play_lanes(const trace::Entry* entry);

  void add(uint32_t counter, int64_t steps);
  void access(uint32_t counter, Address address, unsigned size);
  void missed_first_level(uint32_t counter, Address address, unsigned size);
  void branch(uint32_t counter, bool mispredicted);
  void charge(Event event, uint64_t total, uint64_t& charged);
  void charge(const RunningTotals& totals);

  std::optional<Caches> caches_;
  BranchPredictor predictor_;
  std::optional<CallTree> calls_;
  OpenString string_{};
  RunningTotals charged_;  ///< As far as the call tree has them.
  Ledger ledger_;
};

}  // namespace whittle::models
