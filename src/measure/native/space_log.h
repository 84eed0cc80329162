#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "measure/native/flow_solver.h"
#include "measure/native/run_totals.h"
#include "measure/native/shared_arena.h"

namespace whittle::native {

/// One address space's log, as far as it has been read, and the counts that wait to be spread over its code.
///
/// A forked space numbers its objects, regions, counters and blocks on from its parent's. What it counted in the
/// parent's code it passes to the parent, so that the code is gone through once however many children ran it.
class SpaceLog {
 public:
  SpaceLog(const SharedArena& arena, uint32_t number, RunTotals& totals);

  [[nodiscard]] const raw::Space& shared() const { return shared_.as<raw::Space>(); }
  void inherit_from(SpaceLog& parent);
  [[nodiscard]] SpaceLog* parent() const { return parent_; }

  /// Reads new records. Safe while the space runs.
  void catch_up();
  /// What it has counted so far.
  Count instructions();
  /// Adds it all to the totals. Its forked children must have gone first.
  void harvest();

 private:
  struct Sizes {
    uint32_t objects = 0, regions = 0, counters = raw::syscall_counters, blocks = 0;
  };
  struct NamedRegion {
    std::string name;
    uint32_t entries_counter;
  };

  void read_record(const raw::Record& record);
  [[nodiscard]] Sizes sizes() const;
  [[nodiscard]] Index object(uint32_t number) const;
  [[nodiscard]] const NamedRegion& region(uint32_t number) const;
  [[nodiscard]] Place probe_place(uint32_t counter) const;
  void add_products(std::span<const int64_t> counters, raw::Totals& totals) const;
  raw::Totals read_bank(uint32_t bank, std::vector<int64_t>& counters) const;

  void harvest_banks();
  void credit(const raw::LeaseRecord& lease, const raw::Totals& totals_after);
  void harvest_inputs();
  void harvest_calls();
  void harvest_departures();
  void harvest_unit(const UnitView& unit);
  void add_departure(const raw::DepartureRecord& departure, Count times);
  void make_room();
  void pass_to_parent();

  const SharedArena& arena_;
  const uint32_t number_;
  RunTotals& totals_;
  ArenaView shared_;
  std::vector<ArenaView> chunks_;
  uint64_t read_bytes_ = 0;

  SpaceLog* parent_ = nullptr;
  Sizes inherited_;
  std::vector<std::pair<uint64_t, Sizes>> sizes_at_;  ///< After each record that changed them.

  std::vector<Index> objects_;
  std::vector<NamedRegion> regions_;
  std::vector<raw::CounterMeaning> meanings_;
  std::vector<const raw::UnitRecord*> units_;
  std::vector<const raw::DepartureRecord*> departures_;
  uint32_t blocks_ = 0;
  std::map<uint32_t, std::vector<const raw::LeaseRecord*>> leases_by_bank_;
  std::map<uint32_t, std::string> segment_names_;
  std::set<uint32_t> discarded_segments_;
  int64_t visible_pid_ = 0;

  std::vector<int64_t> counters_;
  std::vector<FlowSolver::ExtraFlow> extra_flow_;
  FlowSolver solver_;
};

}  // namespace whittle::native
