#pragma once

#include <array>

#include "profile/cost_table.h"

namespace whittle {

/// Adds the rows from `first` up to `end` to `sum`.
inline void add_rows(std::span<Count> sum, const CostTable& table, size_t first, size_t end) {
  const size_t events = table.events();
  const Count* const stop = table.counts().data() + (end * events);
  const Count* row = table.counts().data() + (first * events);
  // A plain run has three events. Their sums fit in registers, which is several times as quick.
  if (events == 3) {
    std::array<Count, 3> part{};
    for (; row != stop; row += 3) part = {part[0] + row[0], part[1] + row[1], part[2] + row[2]};
    add_costs(sum, part);
  } else {
    for (; row != stop; row += events) add_costs(sum, {row, events});
  }
}

}  // namespace whittle
