#pragma once

#include "project/gate/noise.h"

namespace whittle {

struct SteadyChange {
  Count amount = 0;  ///< The change without its noise.
  Noise noise;
};

/// The change from one commit to another of a measurer's only benchmark, or of a part of it. Noise is sought only as
/// far as it takes to tell whether the change, up or down, is larger than `threshold`. A case's amounts are for one
/// iteration. Both commits must work.
SteadyChange steady_change(Measurer& measurer, const Sides<std::string>& commits, const Part& part,
                           const std::string& event, Count observed, Count threshold,
                           std::vector<std::string>& warnings);

}  // namespace whittle
