#pragma once

#include "analysis/diff/diff.h"
#include "project/gate/contenders.h"

namespace whittle {

/// Views of one benchmark's change that need its call graph. Where the profiles lack one, both sides are measured
/// again, once. That may fail, which adds a warning and never changes a verdict. All that it is given must outlive it.
class Explainer {
 public:
  /// `reruns` is null where there is nothing but the profiles. With `case_name` those are one case's, whose call graph
  /// comes from counting that region or benchmark alone. Any other dump has none.
  Explainer(const Reruns* reruns, const Benchmark& benchmark, Sides<const Profile*> profiles,
            std::vector<std::string>& warnings, std::string case_name = {})
      : reruns_(reruns),
        benchmark_(benchmark),
        profiles_(profiles),
        warnings_(warnings),
        case_name_(std::move(case_name)) {}

  /// The change again, with the cost of library code at the user's lines that led there. Nothing where `diff` is about
  /// those lines already, or there are none.
  std::optional<ProfileDiff> by_own_lines(const ProfileDiff& diff);

  /// Each line with all that it called. Null without a call graph.
  const ProfileDiff* inclusive(const std::string& event);

 private:
  std::optional<Sides<Profile>> with_call_graphs(const std::string& event);

  const Reruns* reruns_;
  const Benchmark& benchmark_;
  Sides<const Profile*> profiles_;
  std::vector<std::string>& warnings_;
  std::string case_name_;
  std::map<std::string, ProfileDiff> inclusive_;  ///< By event.
};

}  // namespace whittle
