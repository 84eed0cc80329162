#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/launcher/engine_run.h"
#include "engine/launcher/site_counts.h"

namespace whittle::launcher {

/// Counts by instruction for each region and dump, gathered from every process.
class CaseCounts {
 public:
  /// `dump` is the one that it is or is within, if any. `started_in` is as in a `PhaseRecord`.
  void add(const std::string& name, const std::string& dump, uint32_t started_in, SiteCounts sites);
  void note_discarded(uint32_t phase) { discarded_.insert(phase); }

  /// Makes a case of each that counted anything. The profile must have its sites, whose objects `final_objects` gives.
  void write_to(Profile& profile, std::span<const Index> final_objects,
                const std::map<std::string, BenchmarkFate>& benchmarks) &&;

 private:
  struct Counts {
    std::string dump;
    std::map<uint32_t, SiteCounts> sites;  ///< By `started_in`.
  };

  std::map<std::string, Counts> by_name_;
  std::set<uint32_t> discarded_;
};

}  // namespace whittle::launcher
