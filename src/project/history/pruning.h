#pragma once

// Which stored results `whittle store prune` keeps.

#include <string>
#include <vector>

#include "project/store/store.h"
#include "workspace/git.h"

namespace whittle {

/// Keeps the results of series, and of the commits in `ranges`. With no range, those are all that a branch or tag
/// reaches.
Store::Pruned prune_commits(const Store& store, const Repository& repository, const std::vector<std::string>& ranges);

/// Removes the results of series, and no others.
Store::Pruned prune_series(const Store& store);

}  // namespace whittle
