#pragma once

#include <span>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"

namespace whittle::launcher {

/// A fragment's record, with the arrays that follow it.
struct FragmentView {
  explicit FragmentView(const protocol::FragmentRecord& fragment)
      : record(fragment),
        blocks(reinterpret_cast<const protocol::BlockRecord*>(&fragment + 1), fragment.blocks),
        meanings(after<protocol::CounterMeaning>(blocks), fragment.counters),
        probes(after<protocol::Probe>(meanings), fragment.probes),
        lengths(after<uint8_t>(probes), fragment.instructions),
        bytes(after<uint8_t>(lengths)) {}

  const protocol::FragmentRecord& record;
  std::span<const protocol::BlockRecord> blocks;
  std::span<const protocol::CounterMeaning> meanings;
  std::span<const protocol::Probe> probes;
  std::span<const uint8_t> lengths;
  const uint8_t* bytes;

 private:
  template <typename Element, typename Previous>
  static const Element* after(std::span<Previous> previous) {
    return reinterpret_cast<const Element*>(previous.data() + previous.size());
  }
};

}  // namespace whittle::launcher
