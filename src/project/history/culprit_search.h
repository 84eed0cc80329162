#pragma once

// The search behind `whittle bisect`, apart from git and from measuring.
//
// Counts are exact, so there is no threshold between good and bad. Of the two halves of a range, the search enters the
// one that moved further in the direction of the whole change. In
//
//     100  100  103  [103]  102  150  150
//
// the probe in the middle shows that the first half rose by 3 and the second by 47, so the search goes on in the
// second, and ends at the step from 102 to 150. A commit that cannot be measured is passed over for its nearest
// neighbour. A step that is larger than all the others together is always found.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/diff.h"
#include "workspace/git.h"

namespace whittle {

/// Git, as the search sees it.
class CommitGraph {
 public:
  virtual ~CommitGraph() = default;

  /// The commits that descend from `from` and lead to `to`, in any order. `to` is among them, and `from` is not.
  [[nodiscard]] virtual std::vector<Commit> commits_between(const std::string& from, const std::string& to) const = 0;
  [[nodiscard]] virtual std::optional<std::string> merge_base(const std::string& one,
                                                              const std::string& other) const = 0;
};

/// `from`, then a line of descent to `to` that follows first parents where it can. Empty if there is none.
std::vector<Commit> line_of_descent(const CommitGraph& graph, const std::string& from, const std::string& to);

/// A line of descent whose two ends are measured.
struct MeasuredRange {
  std::vector<Commit> commits;
  Change change;
};

struct SearchResult {
  MeasuredRange step;  ///< Every commit between its ends is broken.
  size_t commits = 0;  ///< Those that were searched, in merged branches too.
  size_t probes = 0;
};

/// Measures a commit; nothing for one that is broken.
using CountAtCommit = std::function<std::optional<Count>(const std::string& commit)>;

/// Narrows `whole`, whose ends must differ, down to one step. Where that is a merge, and the merged branch shows at
/// least half of its change, the search goes on in that branch.
SearchResult search_for_culprit(const CommitGraph& graph, const MeasuredRange& whole, const CountAtCommit& count_at);

}  // namespace whittle
