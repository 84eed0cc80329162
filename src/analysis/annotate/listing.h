#pragma once

// Machine instructions with the cost of each.

#include <string>
#include <vector>

#include "analysis/annotate/annotation.h"

namespace whittle {

struct ListedInstruction {
  Index site = no_index;
  std::string text;         ///< Empty for a foreign file, which has no instruction bytes.
  Index target = no_index;  ///< The other symbol that it calls or jumps to, if that ran.
  bool after_gap = false;   ///< The instructions before it did not run, or are not shown.
  std::string file;
  uint32_t line = 0;
  std::string_view source;  ///< Points into the profile.
};

struct ListedSymbol {
  Index function = no_index;
  Costs total;  ///< Of all its instructions, shown or not.
  std::vector<ListedInstruction> instructions;
};

struct Listing {
  std::vector<ListedSymbol> symbols;  ///< Costliest first.
};

/// As `annotate`, with instructions for lines. A function's instructions include its inlined copies and what was
/// inlined into it. Throws `bad_input` too where the profile has no addresses.
Listing list_instructions(const Profile& profile, const AnnotationRequest& request);

}  // namespace whittle
