#pragma once

// A case as a profile of its own, so that every report and diff works on it.

#include <set>
#include <string>

#include "profile/profile.h"

namespace whittle {

/// Null where there is none. `name` may be spelt as JSON spells a name that is not UTF-8.
const Case* find_case(const Profile& profile, std::string_view name);

Costs totals_of(const Case& each);

/// The cost of `to` iterations, to the nearest whole number, where `from` have cost this much.
Count for_iterations(Count cost, Count from, Count to = 1);

/// Whether the run was made with `--harness`, so that its cases are benchmarks, and no one lies within another.
bool is_of_harness(const Profile& profile);

enum class SourceText : uint8_t { kept, left_out };

/// Only the code that the case ran, with no call graph, threads or heap. Without the source, this takes time in
/// proportion to the case, however large the run. A case of several iterations stays in it, as its only one.
Profile case_profile(const Profile& whole, const Case& each, SourceText source = SourceText::kept);

/// The same for the case that the user named. Throws `bad_input` where there is none.
Profile case_profile(const Profile& whole, const std::string& name);

/// Of a profile that is one case; else 1.
Count iterations_of(const Profile& part);
/// Makes such a profile's costs those of another number of iterations.
void scale_to_iterations(Profile& part, Count iterations);

/// The same for these cases together, and for all that lies outside them. A name that the run lacks is passed over.
Profile profile_of_cases(const Profile& whole, const std::set<std::string>& names, SourceText source);
Profile profile_without_cases(const Profile& whole, const std::set<std::string>& names, SourceText source);

}  // namespace whittle
