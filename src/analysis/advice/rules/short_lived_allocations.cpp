// Blocks that are freed almost as soon as they are allocated.

#include "analysis/advice/heap_sites.h"
#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

/// The instructions that save and restore the caller's values, which it may no longer need.
constexpr double kept_across_calls = 8;

/// Nothing records which line frees which block, so each is taken to cost the mean.
double cost_of_freeing(const Reading& reading) {
  constexpr auto names = std::to_array<std::string_view>(
      {"free", "operator delete(void*)", "operator delete[](void*)", "operator delete(void*, unsigned long)",
       "operator delete[](void*, unsigned long)", "__rust_dealloc", "__rustc::__rust_dealloc", "mi_free", "je_free"});
  Count calls = 0;
  Count cost = 0;
  for (const Call& call : reading.calls.to_library(names)) {
    calls += call.calls;
    cost += reading.calls.whole_cost(call);
  }
  return mean_of(cost, calls);
}

}  // namespace

Findings short_lived_allocations(const Reading& reading) {
  const double freeing = cost_of_freeing(reading);
  Findings findings;
  for (const auto& [place, line] : heap_lines(reading, HeapAction::allocate)) {
    const HeapCounts& counts = line.counts;
    if (counts.short_lived * 2 < counts.calls || counts.regrown * 2 > counts.calls) continue;
    const double allocating = mean_of(line.cost, counts.calls);
    // A wrapper of the allocator usually has its like for freeing. Where a library frees, that costs about as much
    // again.
    const double each = kept_across_calls + allocating +
                        (freeing == 0 ? allocating : freeing + mean_of(line.wrapping_cost, counts.calls));
    findings.push_back(
        {.place = place,
         .at_most = times(counts.calls, each),
         .is_estimate = true,
         .evidence = fmt::format("{} of {}, of {} on average, are freed within {} instructions.",
                                 with_commas(counts.short_lived), counted(counts.calls, "block"),
                                 bytes_text(mean_of(counts.bytes, counts.calls)), with_commas(short_life_instructions)),
         .advice = "Use the stack for the usual sizes, keep one buffer and use it again, or do without the copy.",
         .counts = {{"blocks", counts.calls}, {"short_lived", counts.short_lived}, {"bytes", counts.bytes}}});
  }
  return findings;
}

}  // namespace whittle
