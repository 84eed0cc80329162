// The part of Transfers that burns fuel, where threads take turns. transfers.h says which branches do.

#include "engine/translate/transfers.h"

namespace whittle::engine {

using x86::always;
using enum x86::Reg;

bool Transfers::can_tick_with_flags(const Block& block) const {
  if (!fragment_.request.code.stable || !fragment_.options.uses(Optimisation::dead_flags)) return false;
  const Edge& edge = block.taken;
  if (edge.kind == Edge::Kind::local) return fragment_.blocks[edge.block].live_in == 0;
  return (edge.kind == Edge::Kind::known ? edge.entry->live_flags : block.live_out) == 0;
}

/// With rcx spilled. Returns the short jump that is taken when the fuel is gone.
CacheAddress Transfers::tick_through_rcx() {
  emit.mov(rcx, slot::fuel);
  emit.lea(rcx, {rcx, -1});
  emit.mov(slot::fuel, rcx);
  return emit.jrcxz();
}

void Transfers::tick_and_take(const Block& block) {
  const bool uses_flags = can_tick_with_flags(block);
  CacheAddress when_dry = CacheAddress::none;
  if (uses_flags) {
    emit.add(slot::fuel, -1);
    emit.jump(x86::if_equal, writer_.cold.here());
  } else {
    emit.mov(slot::spill, rcx);
    when_dry = tick_through_rcx();
    emit.mov(rcx, slot::spill);
  }

  // A thread that is out of fuel leaves its block here, with all of it done. It usually resumes at the same place.
  const Mark before_branch = writer_.position;
  writer_.pass(fragment_.last(block));
  writer_.mark_boundary(false);
  writer_.position = before_branch;
  const Edge& edge = block.taken;
  const bool skips_hook = fragment_.options.calls && edge.kind == Edge::Kind::local && !fragment_.is_hot() &&
                          hook_at(fragment_.request.code.hooks, edge.target) != nullptr;
  const CacheExit exit{.kind = skips_hook ? CacheExit::Kind::out_of_fuel_in_function : CacheExit::Kind::out_of_fuel,
                       .origin = emit.here(),
                       .target = edge.target};
  const CacheAddress way_out = writer_.cold.here();
  if (!uses_flags) writer_.cold.mov(rcx, slot::spill);
  writer_.leave(writer_.cold, exit, glue_.enter_runtime);
  jump(&block, always, edge);
  if (uses_flags) return;
  emit.aim_short(when_dry, emit.here());
  emit.jump(always, way_out);
}

}  // namespace whittle::engine
