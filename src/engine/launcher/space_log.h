#pragma once

#include <list>

#include "engine/launcher/generation.h"
#include "engine/launcher/run_totals.h"

namespace whittle::launcher {

/// What one address space's log has said so far. Each record is checked against those before it, so the numbers that
/// one holds are safe to look up. A number from anywhere else is checked by the function that takes it.
///
/// A forked space numbers its objects, places and regions on from its parent's, which must outlive it.
class SpaceLog {
 public:
  struct Phase {
    std::string dump_name;  ///< Empty unless a dump ended it.
    bool discarded = false;
    bool chosen = false;
    Count iterations = 1;
    uint32_t started_in = protocol::no_number;
  };

  /// The objects, processes and threads that the log names go straight to `totals`.
  SpaceLog(const SharedArena& arena, uint32_t number, RunTotals& totals);

  /// Comes before any reading. The fork was made when the parent's log had `parents_bytes`.
  void continue_from(SpaceLog& parent, uint64_t parents_bytes);
  /// Reads the records before this position. Safe while the space runs.
  void read_to(uint64_t end);

  // ---- Its own or an ancestor's ----

  /// The object's number in the run.
  [[nodiscard]] Index object(uint32_t number) const;
  [[nodiscard]] ObjectAddress place(uint32_t number) const;

  // ---- Its own ----

  /// The oldest first. All but the last have ended.
  [[nodiscard]] const std::list<Generation>& generations() const { return generations_; }
  /// Frees one that has ended, and from which no fork is yet to continue.
  void forget(const Generation& generation);

  [[nodiscard]] const std::vector<Index>& objects() const { return objects_; }
  [[nodiscard]] const std::map<uint32_t, Phase>& ended_phases() const { return ended_phases_; }
  /// Of its first process, as that saw it.
  [[nodiscard]] int64_t visible_pid() const { return visible_pid_; }

 private:
  /// How many there are of each thing that lasts through the generations.
  struct Sizes {
    uint32_t objects = 0;
    uint32_t places = 1;
    uint32_t regions = 0;
  };
  /// What a child inherits if it is forked when the log has this length.
  struct Legacy {
    uint64_t log_bytes;
    Sizes sizes;
    const Generation* generation;
    Generation::Sizes generation_sizes;
  };

  void read_record(protocol::RecordType type, ByteReader bytes);
  void read_object(ByteReader bytes);
  void read_place(ByteReader bytes);
  void read_code_name(ByteReader bytes);
  void read_fragment(ByteReader bytes);
  void read_piece(ByteReader bytes);
  void read_process(ByteReader bytes);
  void read_thread(ByteReader bytes);
  void read_lease(ByteReader bytes);
  void read_region(ByteReader bytes);
  void read_phase(ByteReader bytes);
  void read_benchmark(ByteReader bytes);

  [[nodiscard]] Sizes sizes() const;
  [[nodiscard]] Legacy legacy() const;
  /// Finds a thing by its number, in the log that introduced it.
  template <typename Thing>
  const Thing& look_up(std::vector<Thing> SpaceLog::* things, uint32_t Sizes::* kind, uint32_t number) const;

  LogReader reader_;
  const uint32_t number_;
  RunTotals& totals_;

  const SpaceLog* parent_ = nullptr;
  Sizes inherited_;
  std::vector<Legacy> legacies_;  ///< At the start, and at the end of each record.

  std::vector<Index> objects_;
  std::vector<ObjectAddress> places_;
  std::vector<std::string> regions_;
  std::list<Generation> generations_;
  std::map<uint32_t, Phase> ended_phases_;
  int64_t visible_pid_ = 0;
};

}  // namespace whittle::launcher
