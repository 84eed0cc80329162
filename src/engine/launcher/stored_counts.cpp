#include "engine/launcher/stored_counts.h"

#include <algorithm>
#include <ranges>

namespace whittle::launcher {

void StoredCounts::add(const Generation::TakenPiece& taken, const FragmentCounts& counts) {
  const Piece& piece = *taken.piece;
  Sum& sum =
      sums_.try_emplace({taken.object, taken.mapping, piece.extent().page}, Sum{{&piece, taken.object, taken.mapping}})
          .first->second;
  sum.counts.add(counts, {taken.first_counter, taken.first_block},
                 {static_cast<uint32_t>(piece.meanings().size()), piece.blocks()});
}

void StoredCounts::spread_over(SiteCounts& sites) {
  const auto is_flow = [](flow::FlowSolver::ExtraFlow flow) { return flow.into_start != 0 || flow.into_end != 0; };
  flow::FlowSolver solver;
  for (auto next = sums_.begin(); next != sums_.end(); next = sums_.erase(next)) {
    auto& [piece, counts] = next->second;
    counts.extra_flow.resize(piece.piece->blocks());
    std::span<const int64_t> counters = counts.counters;
    std::span<const flow::FlowSolver::ExtraFlow> extra_flow = counts.extra_flow;
    // A piece has the code of every program that has used its file, so much of it may not have run.
    for (const engine::StoredFragment& stored : piece.piece->fragments() | std::views::reverse) {
      const bool has_run = std::ranges::any_of(counters.subspan(stored.first_counter), std::identity()) ||
                           std::ranges::any_of(extra_flow.subspan(stored.first_block), is_flow);
      if (has_run) counts.spread(piece.fragment(stored), solver, sites);
      counters = counters.first(stored.first_counter);
      extra_flow = extra_flow.first(stored.first_block);
    }
  }
}

}  // namespace whittle::launcher
