#pragma once

#include <optional>

#include "analysis/pairing/line_alignment.h"
#include "analysis/pairing/pairing.h"
#include "analysis/pairing/source_lines.h"

namespace whittle {

using ProfilePair = Sides<const Profile*>;

struct PairedText {
  Sides<SourceLines> lines;
  /// Present if both sides have source, and it is what was compiled.
  std::optional<LineAlignment> alignment;

  /// The line on the other side that `line` pairs with, or 0.
  [[nodiscard]] uint32_t counterpart(Side side, uint32_t line) const {
    if (!alignment || !lines[side].has(line)) return 0;
    return side == old_side ? alignment->new_of_old[line] : alignment->old_of_new[line];
  }
};

struct PairedFiles : Paired {
  std::vector<PairedText> texts;  ///< One for each pair of files.
};

/// Pairs source files by path, then across checkouts by the ends of their paths, then across renames by content.
PairedFiles pair_files(const ProfilePair& profiles);

/// For each of the profile's files, its path within its checkout.
std::vector<std::string> checkout_paths(const Profile& profile);

}  // namespace whittle
