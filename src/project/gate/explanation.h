#pragma once

#include "analysis/diff/diff.h"
#include "project/run/measurer.h"

namespace whittle {

/// One end of a change that is to be explained.
struct ExplainedSide {
  Subject subject;
  const Profile& profile;
};

/// The change again, with the cost of library code at the user's lines that led there. Nothing where `diff` is about
/// those lines already, or there are none.
///
/// If library code that is called has changed, and the profiles lack a call graph, both sides are measured again. That
/// may fail, which adds a warning and never changes a verdict.
std::optional<ProfileDiff> explain_by_own_lines(const Measurer& measurer, size_t benchmark, const ExplainedSide& before,
                                                const ExplainedSide& after, const ProfileDiff& diff,
                                                std::vector<std::string>& warnings);

}  // namespace whittle
