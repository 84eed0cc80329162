#include "engine/translate/liveness.h"

#include <ranges>

namespace whittle::engine {
namespace {

using x86::all_flags;
using x86::FlagSet;

/// Reads the start of code that has no translation yet: most functions soon overwrite the flags.
FlagSet peek_at_live_flags(Fragment& fragment, Address address) {
  constexpr int patience = 16;
  const CodeView& code = fragment.is_hot() ? *fragment.request.program->code_at(address) : fragment.request.code;
  FlagSet live = 0;
  FlagSet undecided = all_flags;
  for (int step = 0; step < patience && undecided != 0; ++step) {
    const x86::Shape* shape = fragment.decoder.decode(code.from(address));
    if (shape == nullptr || shape->flow != x86::Flow::next || shows_flags(fragment, *shape)) break;
    live |= shape->flags_read & undecided;
    undecided &= ~(shape->flags_read | shape->flags_overwritten);
    address += shape->length;
  }
  return live | undecided;
}

FlagSet live_outside(Fragment& fragment, const Edge& edge) {
  switch (edge.kind) {
    case Edge::Kind::none:
      return 0;
    case Edge::Kind::local:
      return fragment.request.code.stable ? 0 : all_flags;
    case Edge::Kind::known:
      return edge.entry->live_flags;
    case Edge::Kind::lazy:
    case Edge::Kind::unforeseen:
      return fragment.request.code.stable ? peek_at_live_flags(fragment, edge.target) : all_flags;
    default:
      return all_flags;
  }
}

FlagSet live_inside(const Fragment& fragment, const Edge& edge) {
  return edge.kind == Edge::Kind::local ? fragment.blocks[edge.block].live_in : 0;
}

FlagSet live_at_start(const Fragment& fragment, const Block& block) {
  FlagSet live = block.live_out;
  for (const Instruction& instruction : fragment.body(block) | std::views::reverse) {
    live = live_before(fragment, *instruction.shape, live);
  }
  return live;
}

}  // namespace

void find_live_flags(Fragment& fragment) {
  for (Block& block : fragment.blocks) {
    block.live_on_fall = live_outside(fragment, block.fall);
    block.live_on_taken = live_outside(fragment, block.taken);
    // A return that fails this check may go anywhere.
    if (block.checkpoint.kind == Checkpoint::Kind::return_address_keeping_flags) block.live_on_taken = all_flags;
    block.live_out = block.live_on_fall | block.live_on_taken;
    block.live_in = live_at_start(fragment, block);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (Block& block : fragment.blocks | std::views::reverse) {
      block.live_on_fall |= live_inside(fragment, block.fall);
      block.live_on_taken |= live_inside(fragment, block.taken);
      const FlagSet live_out = block.live_on_fall | block.live_on_taken;
      if (live_out == block.live_out) continue;
      block.live_out = live_out;
      if (block.live_in == all_flags) continue;
      const FlagSet live_in = live_at_start(fragment, block);
      changed |= live_in != block.live_in;
      block.live_in = live_in;
    }
  }
}

}  // namespace whittle::engine
