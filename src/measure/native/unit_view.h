#pragma once

#include <span>

#include "engine/raw_counts.h"

namespace whittle::native {

/// A unit's record, with the arrays that follow it.
struct UnitView {
  explicit UnitView(const raw::UnitRecord& unit)
      : record(unit),
        blocks(reinterpret_cast<const raw::Block*>(&unit + 1), unit.blocks),
        meanings(after<raw::CounterMeaning>(blocks), unit.counters),
        probes(after<raw::Probe>(meanings), unit.probes),
        lengths(after<uint8_t>(probes), unit.instructions),
        bytes(after<uint8_t>(lengths)) {}

  const raw::UnitRecord& record;
  std::span<const raw::Block> blocks;
  std::span<const raw::CounterMeaning> meanings;
  std::span<const raw::Probe> probes;
  std::span<const uint8_t> lengths;
  const uint8_t* bytes;

 private:
  template <typename Element, typename Previous>
  static const Element* after(std::span<Previous> previous) {
    return reinterpret_cast<const Element*>(previous.data() + previous.size());
  }
};

}  // namespace whittle::native
