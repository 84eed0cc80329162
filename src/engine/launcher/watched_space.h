#pragma once

#include <absl/container/flat_hash_set.h>

#include "engine/launcher/phase_counts.h"

namespace whittle::launcher {

/// One address space, from the reservation of its number until its counts are in the run's totals.
class WatchedSpace {
 public:
  using State = protocol::SpaceHeader::State;

  /// A checked copy of the space's header.
  struct Status {
    State state = State::unborn;
    int32_t pid = 0;
    uint32_t parent = protocol::no_number;
    uint64_t parent_log_bytes = 0;
    uint32_t call_nodes = 0;
    uint32_t heap_rows = 0;
    uint32_t input_count = 0;
    uint64_t log_bytes = 0;
  };

  WatchedSpace(const SharedArena& arena, uint32_t number, RunTotals& totals);

  /// As the header stands now.
  [[nodiscard]] Status look() const;
  /// Takes what `look` gave as the space's status. The first that is not `unborn` needs the parent that it names.
  void follow(const Status& status, WatchedSpace* parent);

  [[nodiscard]] State state() const { return status_.state; }
  [[nodiscard]] int32_t pid() const { return status_.pid; }
  /// Null unless it was forked.
  [[nodiscard]] const WatchedSpace* parent() const { return parent_; }

  /// The parent's generation whose code it still has counts in, or null.
  [[nodiscard]] const Generation* inherited_code() const { return log_.generations().front().parent(); }

  void read_log();
  [[nodiscard]] bool has_ended_generations() const { return ended_generations_ != 0; }
  /// What it has counted so far.
  Count instructions();
  /// Takes in the generations that had ended when the log was last read, except those that children still need.
  void harvest_ended_generations(const absl::flat_hash_set<const Generation*>& needed);
  /// Adds it all to the totals. Its forked children must have gone first.
  void harvest();

 private:
  [[nodiscard]] const protocol::SpaceHeader& header() const { return header_.as<protocol::SpaceHeader>(); }
  CodeCounts& counts_of(const Generation& generation);
  void harvest_generation(const Generation& generation, bool is_over);
  void harvest_inputs();
  /// The run's number for one of the log's places, of which 0 is the unknown one.
  uint32_t place(uint32_t number);
  void harvest_calls();
  void harvest_heap();

  const SharedArena& arena_;
  const uint32_t number_;
  RunTotals& totals_;
  ArenaView header_;
  Status status_;
  WatchedSpace* parent_ = nullptr;
  SpaceLog log_{arena_, number_, totals_};
  PhaseCounts phases_{arena_, log_, totals_};
  size_t ended_generations_ = 0;
  absl::flat_hash_map<uint32_t, uint32_t> places_;
  std::map<const Generation*, CodeCounts> counts_;  ///< With what children have passed on.
};

}  // namespace whittle::launcher
