#pragma once

// Counts by instruction, gathered from every process. They stay by block until the end: the same blocks of the same
// libraries come up in process after process.
//
// Each version of rewritten code has sites of its own, up to a point. Past that, the instructions of one address and
// length share a site, which shows the bytes of one of them. That happens to a block that has too many versions, and to
// all of an object whose blocks would cover its addresses several times over: the object is then *folded*. So memory
// depends only on the addresses that have held code, wherever and however often it is rewritten.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <map>
#include <span>
#include <vector>

#include "engine/launcher/instruction_kind.h"
#include "engine/launcher/logged_fragment.h"
#include "engine/launcher/object_address.h"
#include "engine/launcher/place_sort.h"
#include "profile/profile.h"

namespace whittle::launcher {

/// How often some instructions ran.
struct Passages {
  Count times = 0;
  Count falls = 0;  ///< If the last of them is a conditional branch: the times that it was not taken.

  Passages& operator+=(Passages more) { return *this = {times + more.times, falls + more.falls}; }
  /// A branch that was left by a signal in one translation and decided in another sums to no times, but to a fall.
  [[nodiscard]] bool is_none() const { return times == 0 && falls == 0; }
};

class SiteCounts {
 public:
  /// When a block is merged with earlier ones of the same code. An object whose blocks all come in one batch need never
  /// pay for the index.
  enum class Merging : uint8_t { with_earlier_batches, at_once };

  explicit SiteCounts(Merging merging = Merging::with_earlier_batches) : merging_(merging) {}
  void merge_at_once() { merging_ = Merging::at_once; }

  void start_batch() { ++batch_; }
  void add(ObjectAddress start, const InstructionRun& code, Passages passages);
  void add(ObjectAddress where, Event event, Count count);
  void add_all(const SiteCounts& other);

  /// Give all that was added, in no order, and perhaps several times for one instruction.
  void for_each_run(absl::FunctionRef<void(ObjectAddress start, InstructionRun, Passages)> visit) const;
  void for_each_probe(absl::FunctionRef<void(ObjectAddress, Event, Count)> visit) const;

  [[nodiscard]] std::vector<bool> objects_used(size_t objects) const;
  /// Fills in the sites, their costs and the branches, with each object renumbered by `final_objects`. `Sys` goes to
  /// each `syscall` instruction outside the vDSO. A count below zero is left out.
  void write_to(Profile& profile, std::span<const Index> final_objects, Index vdso) &&;

 private:
  struct CountedRun {
    ObjectAddress start;
    Passages passages;
    uint32_t pool_offset;  ///< Of the lengths, and then the bytes.
    uint16_t instructions;
    uint16_t size;
    uint32_t same_start;  ///< An earlier one of these, or no_index.
  };
  /// The versions of an instruction that may share a site: by address, object, length and kind.
  using Likeness = std::tuple<FileAddress, Index, uint8_t, InstructionKind>;
  struct SharedSite {
    Passages passages;
    decltype(Site::bytes) bytes{};
  };
  using SharedSites = absl::flat_hash_map<Likeness, SharedSite>;
  /// What decides whether the runs of one object are merged.
  struct ObjectRuns {
    std::vector<uint32_t> waiting;  ///< The runs that are not yet indexed. All are of one batch.
    uint32_t batch = 0;
    absl::flat_hash_map<FileAddress, uint32_t> latest_by_start;
    uint64_t bytes = 0;                      ///< The size of the indexed runs,
    absl::flat_hash_set<uint64_t> granules;  ///< and the granules of addresses that they touch.
    bool is_folded = false;
  };
  class Expansion;

  [[nodiscard]] InstructionRun code_of(const CountedRun& run) const {
    const uint8_t* const lengths = &pool_[run.pool_offset];
    return {{lengths, run.instructions}, {lengths + run.instructions, run.size}};
  }
  /// Adds to an indexed run or to shared sites. False if the code needs a run of its own.
  bool merge(ObjectRuns& object, ObjectAddress start, const InstructionRun& code, Passages passages);
  void add_to_shared_sites(ObjectAddress start, InstructionRun code, Passages passages);
  void add_to_index(ObjectRuns& object, uint32_t number);
  void index_waiting(ObjectRuns& object);
  [[nodiscard]] std::vector<Place> ordered_runs(std::span<const Index> final_objects) const;
  [[nodiscard]] bool is_crowded(std::span<const Place> ordered) const;
  std::vector<Place> unfolded_runs(std::span<const Index> final_objects);
  Expansion expand(std::span<const Index> final_objects);

  Merging merging_;
  std::vector<CountedRun> runs_;
  std::vector<uint8_t> pool_;
  uint32_t batch_ = 0;
  std::map<Index, ObjectRuns> objects_;
  SharedSites shared_sites_;
  absl::flat_hash_map<std::pair<ObjectAddress, Event>, Count> probes_;
};

}  // namespace whittle::launcher
