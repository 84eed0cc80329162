#pragma once

// Two columns that no engine counts, and that a report works out when it is asked for one.

#include "profile/profile.h"

namespace whittle {

constexpr std::string_view estimate_name = "Estimate";

/// Adds the column that `name` stands for, unless it is an ordinary event or the profile has it already. Throws
/// `bad_input` if the run lacked the option that it needs.
///
/// `Peak` is the bytes that were live at the heap's peak, at the user's line that allocated them. `Estimate` weighs
/// simulated misses beside instructions.
void add_derived_event(Profile& profile, std::string_view name);

/// "Ir + 10 x first-level misses + ...", for what the profile has.
std::string estimate_formula(const Profile& profile);

/// The profile's events and their totals, followed by the heap's peak if it has one.
std::vector<std::string> events_with_peak(const Profile& profile);
Costs totals_with_peak(const Profile& profile);

}  // namespace whittle
