#pragma once

// Rows as `file:line: message`, the form in which compilers report errors and which editors can jump to.

#include <string>

#include "analysis/diff/diff.h"
#include "analysis/rollup/rollup.h"

namespace whittle {

/// Empty for a place that has no line. The path is relative to the current folder if it is below that.
std::string quickfix_line(const Profile& profile, Index file, uint32_t line, std::string_view message);

/// For the first `limit` rows that have a line. The rollup must be by line, function or symbol.
std::string rollup_quickfix(const Profile& profile, const Rollup& rollup, size_t limit);

std::string diff_quickfix(const Profile& before, const Profile& after, const ProfileDiff& diff, size_t limit);

}  // namespace whittle
