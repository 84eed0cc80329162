#include "project/gate/part.h"

#include "base/error.h"

namespace whittle {

PartOfProfile::PartOfProfile(const Profile& whole, const Part& part, SourceText source) : whole_(whole) {
  if (!part.cases_left_out.empty()) part_ = profile_without_cases(whole, part.cases_left_out, source);
  if (part.case_name.empty()) return;
  const Case* const found = find_case(whole, part.case_name);
  if (found == nullptr) throw could_not_measure("the run had no case {}", part.case_name);
  std::set<std::string> names = part.inner_cases;
  names.insert(found->name);
  part_ = names.size() == 1 ? case_profile(whole, *found, source) : profile_of_cases(whole, names, source);
  scale_to_iterations(*part_, part.iterations);
}

}  // namespace whittle
