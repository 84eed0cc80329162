#pragma once

#include <set>
#include <string>

#include "analysis/rollup/cases.h"

namespace whittle {

/// What a verdict is about: a whole run, one of its cases, or what lies outside some of them.
struct Part {
  std::string case_name;
  std::set<std::string> cases_left_out;
  std::set<std::string> inner_cases;  ///< Counted in with `case_name`, in a run that has them.
  Count iterations = 1;               ///< The case's cost in any run is taken for so many.

  [[nodiscard]] bool is_whole() const { return case_name.empty() && cases_left_out.empty(); }
};

/// A part of a profile, which for the whole is no copy. The profile must outlive it.
class PartOfProfile {
 public:
  /// Throws `could_not_measure` where the run lacks the case.
  PartOfProfile(const Profile& whole, const Part& part, SourceText source);

  const Profile& operator*() const { return part_ ? *part_ : whole_; }

 private:
  const Profile& whole_;
  std::optional<Profile> part_;
};

}  // namespace whittle
