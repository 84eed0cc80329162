#pragma once

#include <map>

#include "valgrind/arguments.h"
#include "valgrind/parts.h"

namespace whittle::valgrind {

/// The tool's events, in its order.
std::vector<std::string> event_names(const Arguments& arguments);

/// Valgrind charges inlined code to the symbol that holds it, but at its own file and line.
struct Position {
  Index function = no_index;
  Index file = no_index;
  uint32_t line = 0;  ///< These two are zero unless they are dumped.
  FileAddress address{};

  auto operator<=>(const Position&) const = default;
};

struct Calls {
  Count times = 0;
  Costs inclusive;
  Position target;
};

/// In the columns of `event_names`, with `Ir` as Valgrind counts it.
struct PartCosts {
  struct Row {
    Costs own;                     ///< Empty where there are only calls.
    std::map<Index, Calls> calls;  ///< By callee.
  };

  std::map<Position, Row> rows;
  Costs totals;
};

PartCosts costs_of(const Part& part, const Profile& whole, const Arguments& arguments);

}  // namespace whittle::valgrind
