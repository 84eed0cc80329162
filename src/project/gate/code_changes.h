#pragma once

// A change divided among functions or lines by their names and text alone. That is cruder than a diff's pairing, but
// takes time only in proportion to the part, and gives names that are the same from one run to the next.

#include <map>
#include <string>
#include <vector>

#include "analysis/pairing/pairing.h"
#include "analysis/pairing/source_lines.h"
#include "project/gate/part.h"

namespace whittle {

struct CodePlace {
  std::string function;  ///< Empty for all that is not the user's own.
  std::string line;      ///< Its text, or else its number. Empty for a whole function.
  auto operator<=>(const CodePlace&) const = default;
};

using CodeCosts = std::map<CodePlace, Count>;

/// The profile must outlive it.
class CostsByCode {
 public:
  enum class Grain : uint8_t { function, line };
  CostsByCode(const Profile& profile, Grain grain);

  /// The sum of `events` in that part, for all code that has some.
  [[nodiscard]] CodeCosts in(const Part& part, const std::vector<std::string>& events) const;

 private:
  [[nodiscard]] CodePlace code_of(Index own_frame) const;

  const Profile& profile_;
  std::vector<Index> own_frames_;
  std::vector<SourceLines> lines_;  ///< By file; empty for the grain of functions.
};

/// New less old, without what is unchanged. What only one side has may be the same under another name or text, so such
/// lines are taken together within their function, and such functions all together.
CodeCosts change_between(const CodeCosts& before, const CodeCosts& after);

}  // namespace whittle
