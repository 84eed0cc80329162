#pragma once

#include <deque>
#include <string>
#include <vector>

#include "project/run/runner.h"
#include "workspace/work_tree.h"

namespace whittle {

/// Two revisions of the project, built side by side so that their benchmarks can take turns under a stopwatch.
class BuiltRevisions {
 public:
  struct Side {
    Revision revision;
    WorkTree tree;
  };

  /// `range` is OLD..NEW, or OLD alone for that revision and the working tree. Throws `could_not_measure` if a build
  /// fails.
  BuiltRevisions(Config config, const std::string& range, const ActivityObserver& observer);
  BuiltRevisions(const BuiltRevisions&) = delete;
  BuiltRevisions& operator=(const BuiltRevisions&) = delete;

  [[nodiscard]] const std::vector<Benchmark>& benchmarks() const { return config_.benchmarks; }
  /// The old revision, then the new.
  [[nodiscard]] const std::deque<Side>& sides() const { return sides_; }
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  Config config_;
  Repository repository_;
  std::deque<Side> sides_;
};

}  // namespace whittle
