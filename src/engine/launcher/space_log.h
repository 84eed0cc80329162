#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/launcher/log_reader.h"
#include "engine/launcher/logged_fragment.h"
#include "engine/launcher/run_totals.h"

namespace whittle::launcher {

/// What one address space's log has said so far. Each record is checked against those before it, so the numbers that
/// one holds are safe to look up. A number from anywhere else is checked by the function that takes it.
///
/// A forked space numbers its objects, regions, counters and blocks on from its parent's, which must outlive it.
class SpaceLog {
 public:
  /// How many there are of each thing that the log numbers.
  struct Sizes {
    uint32_t objects = 0;
    uint32_t regions = 0;
    uint32_t counters = protocol::system_call_counters;
    uint32_t blocks = 0;
  };
  struct Region {
    std::string name;
    uint32_t entries_counter;
  };
  struct Phase {
    std::string dump_name;  ///< Empty unless a dump ended it.
    bool discarded = false;
    bool chosen = false;
  };
  struct FragmentInObject {
    const LoggedFragment& fragment;
    Index object;
  };

  /// The objects, processes and threads that the log names go straight to `totals`.
  SpaceLog(const SharedArena& arena, uint32_t number, RunTotals& totals)
      : reader_(arena, number), number_(number), totals_(totals) {}

  /// Comes before any reading. The fork was made when the parent's log had `parents_bytes`.
  void continue_from(SpaceLog& parent, uint64_t parents_bytes);
  /// Reads the records before this position. Safe while the space runs.
  void read_to(uint64_t end);

  [[nodiscard]] Sizes sizes() const;
  [[nodiscard]] const Sizes& inherited() const { return inherited_; }

  // ---- Its own or an ancestor's ----

  /// The object's number in the run.
  [[nodiscard]] Index object(uint32_t number) const;
  [[nodiscard]] const Region& region(uint32_t number) const;
  [[nodiscard]] FragmentInObject fragment_with_block(uint32_t block) const;
  /// The first instruction of the function that a call node names by this counter.
  [[nodiscard]] ObjectAddress function_start(uint32_t counter) const;
  /// Adds what so many steps of a counter come to.
  void add_steps(protocol::Totals& totals, uint32_t counter, int64_t steps) const;
  /// The region whose entries this counter counts, if there is one.
  [[nodiscard]] std::optional<uint32_t> region_entered_by(uint32_t counter) const;

  // ---- Its own ----

  [[nodiscard]] const std::vector<Index>& objects() const { return objects_; }
  [[nodiscard]] const std::vector<LoggedFragment>& fragments() const { return fragments_; }
  [[nodiscard]] const std::vector<protocol::EarlyExitRecord>& early_exits() const { return early_exits_; }
  [[nodiscard]] const auto& leases_by_bank() const { return leases_by_bank_; }
  [[nodiscard]] const std::map<uint32_t, Phase>& ended_phases() const { return ended_phases_; }
  /// Of its first process, as that saw it.
  [[nodiscard]] int64_t visible_pid() const { return visible_pid_; }

 private:
  void read_record(protocol::RecordType type, ByteReader bytes);
  void read_object(ByteReader bytes);
  void read_fragment(ByteReader bytes);
  void read_early_exit(ByteReader bytes);
  void read_process(ByteReader bytes);
  void read_thread(ByteReader bytes);
  void read_lease(ByteReader bytes);
  void read_region(ByteReader bytes);
  void read_phase(ByteReader bytes);

  /// The log that introduced the thing of this kind and number.
  [[nodiscard]] const SpaceLog& origin_of(uint32_t Sizes::* kind, uint32_t number) const;

  LogReader reader_;
  const uint32_t number_;
  RunTotals& totals_;

  const SpaceLog* parent_ = nullptr;
  Sizes inherited_;
  std::vector<std::pair<uint64_t, Sizes>> sizes_at_;  ///< At the end of each record.

  std::vector<Index> objects_;
  std::vector<Region> regions_;
  std::vector<protocol::CounterMeaning> meanings_;
  std::vector<LoggedFragment> fragments_;
  std::vector<protocol::EarlyExitRecord> early_exits_;
  uint32_t blocks_ = 0;
  std::map<uint32_t, std::vector<protocol::LeaseRecord>> leases_by_bank_;
  std::map<uint32_t, Phase> ended_phases_;
  int64_t visible_pid_ = 0;
};

}  // namespace whittle::launcher
