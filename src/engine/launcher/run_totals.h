#pragma once

#include <map>
#include <string>

#include "engine/launcher/call_paths.h"
#include "engine/launcher/case_counts.h"
#include "engine/launcher/engine_run.h"
#include "engine/launcher/file_versions.h"
#include "engine/launcher/heap_uses.h"
#include "engine/launcher/interpreters.h"
#include "engine/launcher/places.h"
#include "engine/launcher/shelves.h"
#include "engine/launcher/stored_counts.h"
#include "engine/launcher/stretches.h"
#include "engine/protocol/counters.h"
#include "engine/protocol/settings.h"

namespace whittle::launcher {

std::string system_call_name(size_t number);

/// What all of a run's address spaces add up to.
class RunTotals {
 public:
  struct LoggedProcess {
    Process process;  ///< Its parent is given by its ID in the log, and not by its place in a profile.
    bool selected = true;
    uint32_t space = 0;
  };
  /// A thread's or a region's.
  struct Share {
    std::string name;
    Count entries = 0;
    protocol::Totals totals{};
  };

  explicit RunTotals(const protocol::Settings& settings);

  /// A file is one object in every space; generated code is one for each space.
  Index object(const std::string& path, ObjectKind kind, uint32_t space);
  /// Takes the names of generated code, if the process left any.
  void read_perf_map(Index object, int64_t real_pid, int64_t visible_pid);
  /// Takes a name from the log of a space, where `--script-functions` puts them.
  void add_code_name(GeneratedSymbol symbol, uint32_t space);

  void keep_stretches() { stretches.emplace(events_, settings); }

  void write_to(EngineRun& run);
  /// Those of the events that the run records.
  [[nodiscard]] Costs columns_of(const protocol::Totals& totals) const;
  /// The same, but none below zero, as one may be after SIGKILL.
  [[nodiscard]] Costs costs_of(const protocol::Totals& totals) const;

  const protocol::Settings& settings;
  protocol::Totals all{};
  protocol::Totals outside_regions{};
  Shelves shelves;
  SiteCounts sites;
  StoredCounts stored_counts;  ///< Not yet among the sites.
  CaseCounts cases;
  Places places;
  CallPaths calls;
  HeapUses heap;
  std::optional<Stretches> stretches;                      ///< Only for `whittle valgrind`.
  std::map<uint32_t, LoggedProcess> processes;             ///< By ID.
  std::map<std::pair<uint32_t, uint32_t>, Share> threads;  ///< By their process's ID, and their number in it.
  std::map<std::string, Share> regions;
  std::map<std::string, BenchmarkFate> benchmarks;
  std::array<Count, protocol::system_call_counters> system_calls{};
  std::map<std::tuple<InputKind, std::string, ObjectAddress>, Count> inputs;

 private:
  [[nodiscard]] Index command_object() const;
  std::vector<Index> write_objects(EngineRun& run);
  void write_tasks(Profile& profile) const;
  void write_interpreters(EngineRun& run);

  std::vector<Event> events_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  std::vector<Object> objects_;
  FileVersions files_;
  Interpreters interpreters_;
  std::map<uint32_t, Index> programs_;  ///< By space.
  std::map<Index, std::vector<GeneratedSymbol>> generated_symbols_;
};

}  // namespace whittle::launcher
