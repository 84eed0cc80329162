#pragma once

#include <map>
#include <string>

#include "engine/launcher/call_paths.h"
#include "engine/launcher/engine_run.h"
#include "engine/launcher/file_versions.h"
#include "engine/launcher/site_counts.h"

namespace whittle::launcher {

/// What all of a run's address spaces add up to.
class RunTotals {
 public:
  explicit RunTotals(const protocol::Settings& settings);

  /// A file is one object in every space; generated code is one for each space.
  Index object(const std::string& path, ObjectKind kind, uint32_t space);
  /// Takes the names of generated code, if the process left any.
  void read_perf_map(Index object, int64_t real_pid, int64_t visible_pid);

  /// Throws where the run is `whole` and yet its counts do not agree with each other.
  void write_to(EngineRun& run, bool whole);

  struct RawProcess {
    Process process;  ///< Its parent is an ID until the end.
    bool selected = true;
    uint32_t space = 0;
  };
  struct Share {
    std::string name;
    Count entries = 0;
    protocol::Totals totals{};
  };

  protocol::Totals all{};
  SiteCounts sites;
  CallPaths calls;
  std::map<uint32_t, RawProcess> processes;
  std::map<std::pair<uint32_t, uint32_t>, Share> threads;
  std::map<std::string, Share> regions;
  std::array<Count, protocol::system_call_counters> system_calls{};
  std::map<std::tuple<InputKind, std::string, Place>, Count> inputs;

 private:
  std::vector<Index> write_objects(EngineRun& run);
  void write_shares(Profile& profile);
  [[nodiscard]] Costs costs_of(const protocol::Totals& totals) const;

  std::vector<Event> events_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  std::vector<Object> objects_;
  FileVersions files_;
  std::map<uint32_t, Index> programs_;  ///< By space.
  std::map<Index, std::vector<GeneratedSymbol>> generated_symbols_;
};

}  // namespace whittle::launcher
