#pragma once

#include <vector>

#include "analysis/diff/diff.h"
#include "symbols/sizes/sizes.h"

namespace whittle {

struct SizeChange {
  std::string name;
  std::string file;
  Change size;
  Change instances;
};

/// The rows that changed, largest change first. Clones count for their function, and files pair up across checkouts.
std::vector<SizeChange> diff_sizes(const SizeReport& before, const SizeReport& after);

}  // namespace whittle
