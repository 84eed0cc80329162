#pragma once

// Machine instructions with the cost of each.

#include <optional>
#include <string>
#include <vector>

#include "analysis/annotate/annotation.h"

namespace whittle {

struct ListedInstruction {
  Index site = no_index;
  std::string text;         ///< Empty where the profile has no bytes for it, or they cannot be decoded.
  Index target = no_index;  ///< The other symbol that it calls or jumps to, if that ran.
  bool after_gap = false;   ///< The instructions before it did not run, or are not shown.
  std::string file;
  uint32_t line = 0;
  std::string_view source;  ///< Points into the profile.
};

struct ListedSymbol {
  Index function = no_index;
  Costs total;  ///< The cost of all its instructions, shown or not.
  std::vector<ListedInstruction> instructions;
};

/// Why this build cannot disassemble the instructions that the profile holds; nothing if it can, or there are none.
std::optional<std::string> disassembly_problem(const Profile& profile);

/// Every instruction that ran, by symbol, with the costliest symbol first. The profile must have addresses.
std::vector<ListedSymbol> list_all_instructions(const Profile& profile);

/// Like `annotate`, but it chooses instructions and not lines. A function's instructions include its inlined copies and
/// what was inlined into it. Also throws `bad_input` if the profile has no addresses, or a `disassembly_problem`.
std::vector<ListedSymbol> list_instructions(const Profile& profile, const AnnotationRequest& request);

}  // namespace whittle
