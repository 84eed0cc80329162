#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/flow/flow_solver.h"
#include "engine/launcher/fragment_view.h"
#include "engine/launcher/run_totals.h"
#include "engine/launcher/shared_arena.h"

namespace whittle::launcher {

/// One address space's log, as far as it has been read, and the counts that wait to be spread over its code.
///
/// A forked space numbers its objects, regions, counters and blocks on from its parent's. What it counted in the
/// parent's code it passes to the parent, so that the code is gone through once however many children ran it.
class SpaceLog {
 public:
  SpaceLog(const SharedArena& arena, uint32_t number, RunTotals& totals);

  [[nodiscard]] const protocol::SpaceHeader& shared() const { return shared_.as<protocol::SpaceHeader>(); }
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
    uint32_t objects = 0, regions = 0, counters = protocol::system_call_counters, blocks = 0;
  };
  struct NamedRegion {
    std::string name;
    uint32_t entries_counter;
  };

  void read_record(const protocol::Record& record);
  [[nodiscard]] Sizes sizes() const;
  [[nodiscard]] Index object(uint32_t number) const;
  [[nodiscard]] const NamedRegion& region(uint32_t number) const;
  [[nodiscard]] Place probe_place(uint32_t counter) const;
  void add_products(std::span<const int64_t> counters, protocol::Totals& totals) const;
  protocol::Totals read_bank(uint32_t bank, std::vector<int64_t>& counters) const;

  void harvest_banks();
  void credit(const protocol::LeaseRecord& lease, const protocol::Totals& totals_after);
  void harvest_inputs();
  void harvest_calls();
  void harvest_early_exits();
  void harvest_fragment(const FragmentView& fragment);
  void add_early_exit(const protocol::EarlyExitRecord& early_exit, Count times);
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
  std::vector<protocol::CounterMeaning> meanings_;
  std::vector<const protocol::FragmentRecord*> fragments_;
  std::vector<const protocol::EarlyExitRecord*> early_exits_;
  uint32_t blocks_ = 0;
  std::map<uint32_t, std::vector<const protocol::LeaseRecord*>> leases_by_bank_;
  std::map<uint32_t, std::string> phase_names_;
  std::set<uint32_t> discarded_phases_;
  int64_t visible_pid_ = 0;

  std::vector<int64_t> counters_;
  std::vector<flow::FlowSolver::ExtraFlow> extra_flow_;
  flow::FlowSolver solver_;
};

}  // namespace whittle::launcher
