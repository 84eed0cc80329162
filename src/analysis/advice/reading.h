#pragma once

#include "analysis/advice/calls.h"
#include "analysis/advice/values.h"

namespace whittle {

/// All that a rule may read.
struct Reading {
  const Profile& profile;
  const Code& code;
  const Calls& calls;
  const Loops& loops;

  /// The most that doing without these calls could save.
  [[nodiscard]] Count worth_of(const Call& call) const {
    const Count cost = calls.whole_cost(call);
    return cost + loops.held_back_by(call.site, cost, call.calls * calls.glue(call.site));
  }
};

}  // namespace whittle
