#include "project/history/pruning.h"

#include <set>

#include "base/error.h"
#include "project/history/history_plan.h"
#include "project/store/conditions.h"

namespace whittle {

Store::Pruned prune_commits(const Store& store, const Repository& repository, const std::vector<std::string>& ranges) {
  if (ranges.empty() && repository.is_shallow()) {
    throw bad_input("older commits would lose their results, as {}", Repository::shallow_advice);
  }
  std::set<std::string> kept;
  const auto keep = [&](const std::vector<Commit>& commits) {
    for (const Commit& commit : commits) kept.insert(commit.id);
  };
  if (ranges.empty()) keep(repository.log({"--all"}));
  for (const std::string& range : ranges) keep(commits_of_range(repository, range, false));
  return store.prune(
      [&](const std::string& revision) { return kept.contains(revision) || is_series_revision(revision); });
}

Store::Pruned prune_series(const Store& store) {
  return store.prune([](const std::string& revision) { return !is_series_revision(revision); });
}

}  // namespace whittle
