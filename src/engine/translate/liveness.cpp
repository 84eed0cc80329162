#include "engine/translate/liveness.h"

#include <ranges>

namespace whittle::engine {
namespace {

using x86::all_flags;
using x86::FlagSet;

/// Reads the start of code that has no translation yet: most functions soon overwrite the flags.
FlagSet peek_at_live_flags(Unit& unit, Address address) {
  constexpr int patience = 16;
  FlagSet live = 0;
  FlagSet undecided = all_flags;
  for (int step = 0; step < patience && undecided != 0; ++step) {
    const x86::Shape* shape = unit.decoder.decode(unit.request.code.from(address));
    if (shape == nullptr || shape->flow != x86::Flow::next || shows_flags(unit, *shape)) break;
    live |= shape->flags_read & undecided;
    undecided &= ~(shape->flags_read | shape->flags_overwritten);
    address += shape->length;
  }
  return live | undecided;
}

FlagSet live_outside(Unit& unit, const Edge& edge) {
  switch (edge.kind) {
    case Edge::Kind::none:
      return 0;
    case Edge::Kind::local:
      return unit.request.code.stable ? 0 : all_flags;
    case Edge::Kind::known:
      return edge.entry->live_flags;
    case Edge::Kind::lazy:
      return peek_at_live_flags(unit, edge.target);
    default:
      return all_flags;
  }
}

FlagSet live_inside(const Unit& unit, const Edge& edge) {
  return edge.kind == Edge::Kind::local ? unit.blocks[edge.block].live_in : 0;
}

FlagSet live_at_start(const Unit& unit, const Block& block) {
  FlagSet live = block.live_out;
  for (const Instruction& instruction : unit.body(block) | std::views::reverse) {
    live = live_before(unit, *instruction.shape, live);
  }
  return live;
}

}  // namespace

void find_live_flags(Unit& unit) {
  for (Block& block : unit.blocks) {
    block.live_on_fall = live_outside(unit, block.fall);
    block.live_out = block.live_on_fall | live_outside(unit, block.taken);
    block.live_in = live_at_start(unit, block);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (Block& block : unit.blocks | std::views::reverse) {
      block.live_on_fall |= live_inside(unit, block.fall);
      const FlagSet live_out = block.live_out | block.live_on_fall | live_inside(unit, block.taken);
      if (live_out == block.live_out) continue;
      block.live_out = live_out;
      if (block.live_in == all_flags) continue;
      const FlagSet live_in = live_at_start(unit, block);
      changed |= live_in != block.live_in;
      block.live_in = live_in;
    }
  }
}

}  // namespace whittle::engine
