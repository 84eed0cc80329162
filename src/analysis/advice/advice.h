#pragma once

// Reads a profile as an expert reads annotated source, and says what to change. Each rule is a file in rules/.

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "profile/profile.h"

namespace whittle {

/// A line of the user's code. Without debug information, only its function is known.
struct OwnLine {
  Index function = no_index;
  Index file = no_index;
  uint32_t line = 0;

  /// The inlined copies of a line are one place.
  [[nodiscard]] auto key() const { return std::tuple(file, line, line == 0 ? function : no_index); }
  bool operator<(const OwnLine& other) const { return key() < other.key(); }
};

struct Finding {
  std::string_view kind;
  OwnLine place;
  /// The instructions that the change is about. It cannot save more, unless it lets the compiler find something else.
  Count at_most = 0;
  bool is_estimate = false;  ///< `at_most` rests on a mean or typical cost, since that of these calls is unknown.
  std::string evidence;
  std::string advice;
  std::vector<std::pair<std::string_view, Count>> counts;  ///< Those of the evidence, by name.
};

/// Something that the profile lacks.
struct BlindSpot {
  std::string_view option;  ///< Of `whittle run`, or of the compiler.
  std::string sentence;
};

struct Advice {
  Count total = 0;
  std::vector<Finding> findings;  ///< Largest first.
  size_t of_other_kinds = 0;      ///< The findings that the user did not ask for.
  std::vector<BlindSpot> blind_spots;
};

/// Every `Finding::kind`.
std::vector<std::string> kinds_of_finding();

/// Throws `bad_input` for a profile that does not count instructions.
Advice advise(const Profile& profile);

}  // namespace whittle
