#pragma once

#include <deque>
#include <string>
#include <vector>

#include "project/config/config.h"
#include "stopwatch/session.h"
#include "workspace/work_tree.h"

namespace whittle::cli {

/// Two revisions of the project, built side by side so that their benchmarks can take turns under a stopwatch.
class BuiltRevisions {
 public:
  /// `range` is OLD..NEW, or OLD alone for that revision and the working tree. Throws `could_not_measure` if a build
  /// fails.
  BuiltRevisions(Config config, const std::string& range);
  BuiltRevisions(const BuiltRevisions&) = delete;
  BuiltRevisions& operator=(const BuiltRevisions&) = delete;

  [[nodiscard]] const std::vector<Benchmark>& benchmarks() const { return config_.benchmarks; }
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// The old revision, then the new, each without what earlier benchmarks left in it.
  [[nodiscard]] std::vector<timing::Contender> contenders(const Benchmark& benchmark,
                                                          const timing::Launch& streams) const;

 private:
  Config config_;
  Repository repository_;
  std::vector<Revision> revisions_;
  std::deque<WorkTree> trees_;
};

}  // namespace whittle::cli
