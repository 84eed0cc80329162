#pragma once

// A checkout is a linked work tree that the user's repository is never told about: a private HEAD and index, and a
// `commondir` file that points at the user's .git (see gitrepository-layout). Tags, LFS and partial clones work as they
// do there, and a kill leaves nothing in it to clean up.

#include <string>
#include <vector>

#include "workspace/revision.h"

namespace whittle {

/// Brings the tracked files in `destination`, and its submodules, to `revision` without its edits. Files that are right
/// already keep their times. `records` is a private folder. Returns warnings about submodules that could not be had.
std::vector<std::string> check_out_commits(const Repository& repository, const Revision& revision,
                                           const Path& destination, const Path& records);

/// Copies `edits` from the user's tree, oldest first so that make sees them in the same order, or deletes them.
void lay_edits(const Repository& repository, const std::vector<Edit>& edits, const Path& destination);

}  // namespace whittle
