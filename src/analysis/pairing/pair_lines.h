#pragma once

#include "analysis/pairing/pair_files.h"

namespace whittle {

/// A source line that ran.
struct RanLine {
  Index file = no_index;  ///< The number of its pair of files.
  uint32_t line = 0;
  Index function = no_index;  ///< The number of the pair of its costliest function.
  Count cost = 0;
};

/// Pairs the lines of each side, which are sorted by file and line.
Pairing pair_lines(const Sides<std::vector<RanLine>>& lines, const ProfilePair& profiles, const PairedFiles& files,
                   const Paired& functions);

}  // namespace whittle
