#pragma once

#include <map>
#include <tuple>

#include "base/bytes.h"
#include "engine/launcher/call_paths.h"
#include "engine/launcher/program_run.h"
#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"

namespace whittle::launcher {

/// Gathers what `whittle valgrind` needs beyond the profile: how each phase ended, and the calls of each stretch.
class Stretches {
 public:
  /// Adds one of a space's nodes to some paths, below `parent`, and returns the node that its children go below.
  using AddNode =
      absl::FunctionRef<Index(CallPaths&, const protocol::CallNode&, Index parent, std::span<const int64_t> costs)>;

  Stretches(std::vector<Event> events, const protocol::Settings& settings)
      : events_(std::move(events)), node_events_(protocol::call_node_events(settings)) {}

  void add(const protocol::PhaseRecord& record, std::string label);
  /// For the types that only `whittle valgrind` logs.
  void read_record(uint32_t space, protocol::RecordType type, ByteReader bytes);
  /// `words` are all of a space's nodes, each with its costs. Every node's parent must be an earlier one.
  void divide_calls(uint32_t space, std::vector<int64_t> words, AddNode add_node);

  /// `processes` are by their ID in the log. The profile's cases, which are the stretches' own costs, are taken from
  /// it.
  std::vector<ProgramRun> take_programs(Profile& profile, const std::map<uint32_t, Process>& processes,
                                        std::span<const Index> sites_of_places);

 private:
  /// Process, phase and thread.
  using Key = std::tuple<uint32_t, uint32_t, uint32_t>;
  struct LoggedCalls {
    std::map<uint32_t, protocol::CallRootRecord> roots;  ///< By node.
    std::map<uint32_t, std::vector<int64_t>> rows;       ///< By phase, as in CallCostsRecord.
  };
  class Divider;

  std::vector<Event> events_;
  size_t node_events_;
  std::map<uint32_t, ProgramRun> programs_;  ///< By process.
  std::map<uint32_t, LoggedCalls> logged_;   ///< By space.
  std::map<Key, CallPaths> calls_;
};

}  // namespace whittle::launcher
