#pragma once

#include "profile/profile.h"

namespace whittle {

/// Moves all cost of library code, called or inlined, to the user's line that led there. What no such line led to, as
/// the loader's work, stays with its function, but has no line. Totals do not change.
///
/// The call paths stay, but without their sites, and the branches go, as a site's count is no longer its own.
/// Throws `bad_input` for a profile that has no call sites, or no code of the user's.
void blame_own_code(Profile& profile);

/// Where a report is to put the cost of library code, and which event it is about.
struct CostView {
  std::optional<std::string> event;
  bool own_code = false;
  bool blame = false;
  bool scripts = false;  ///< Only the functions of scripts have cost. With either of the above, only the user's own.

  [[nodiscard]] bool moves_cost() const { return own_code || blame || scripts || event == peak_name; }
};

/// Also adds the event, if it is a derived one.
void apply_view(Profile& profile, const CostView& view);

}  // namespace whittle
