#pragma once

#include <map>
#include <string>

#include "engine/launcher/engine_run.h"
#include "engine/launcher/site_counts.h"

namespace whittle::launcher {

/// Counts by instruction for each region and dump, gathered from every process.
class CaseCounts {
 public:
  /// `dump` is the one that it is or is within, if any.
  void add(const std::string& name, const std::string& dump, SiteCounts sites);

  /// Makes a case of each that counted anything. The profile must have its sites, whose objects `final_objects` gives.
  void write_to(Profile& profile, std::span<const Index> final_objects,
                const std::map<std::string, BenchmarkFate>& benchmarks) &&;

 private:
  struct Counts {
    std::string dump;
    SiteCounts sites;
  };

  std::map<std::string, Counts> by_name_;
};

}  // namespace whittle::launcher
