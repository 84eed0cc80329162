// A block that grows by a small part of its size each time. Doubling adds half of the new size, and growing by half
// adds a third.

#include "analysis/advice/heap_sites.h"
#include "analysis/advice/rules/rules.h"

namespace whittle {

Findings realloc_steps(const Reading& reading) {
  constexpr double smallest_sound_step = 0.2;
  Findings findings;
  for (const auto& [place, line] : heap_lines(reading, HeapAction::allocate)) {
    const HeapCounts& counts = line.counts;
    const double step = mean_of(counts.bytes_added, counts.regrown);
    const double size = mean_of(counts.bytes, counts.calls);
    if (counts.regrown * 2 <= counts.calls || step >= size * smallest_sound_step) continue;
    findings.push_back(
        {.place = place,
         .at_most = line.cost,
         .is_estimate = !reading.calls.has_exact_costs(),
         .evidence = fmt::format("{} of realloc add only {} each, to blocks of {} on average.",
                                 counted(counts.regrown, "call"), bytes_text(step), bytes_text(size)),
         .advice = "Keep a capacity beside the length and double it when it is full, or reserve the size at the start.",
         .counts = {{"calls", counts.calls}, {"regrown", counts.regrown}, {"bytes_added", counts.bytes_added}}});
  }
  return findings;
}

}  // namespace whittle
