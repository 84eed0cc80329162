// `memcpy`, `memset` and `memcmp` spend more on choosing a method than one or two moves would take.

#include "analysis/advice/heap_sites.h"
#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

constexpr uint64_t few_bytes = 16;

/// Among larger calls, a small one is taken to cost no more than this, which is above what glibc takes.
constexpr double dearest_small_call = 28;

constexpr auto copying = std::to_array<std::string_view>({"memcpy", "memmove"});
constexpr auto filling = std::to_array<std::string_view>({"memset"});
constexpr auto comparing = std::to_array<std::string_view>({"memcmp", "bcmp"});

struct Routine {
  HeapAction action;
  std::string_view name;
  std::span<const std::string_view> names;
};

constexpr std::array routines{Routine{HeapAction::copy, "memcpy or memmove", copying},
                              Routine{HeapAction::fill, "memset", filling},
                              Routine{HeapAction::compare, "memcmp", comparing}};

struct SmallCalls {
  Count calls = 0;
  Count small = 0;
  Count empty = 0;
  Count cost = 0;
  std::optional<int64_t> largest_constant;  ///< If all of the sizes are constants.
};

std::map<OwnLine, SmallCalls> small_calls(const Reading& reading, const Routine& routine) {
  const bool has_exact_costs = reading.calls.has_exact_costs();
  std::map<OwnLine, SmallCalls> lines;
  // Any profile shows a size that is a constant, which a compiler leaves to the library under -Os or -fno-builtin.
  for (const Call& call : reading.calls.to_library(routine.names)) {
    const std::optional<int64_t> size = constant_argument(reading.code, call.site, 2);
    if (!size || static_cast<uint64_t>(*size) > few_bytes) continue;
    SmallCalls& line = lines[reading.code.line_of(call.site)];
    const Count cost = reading.worth_of(call);
    line.calls += call.calls;
    line.small += call.calls;
    line.cost += has_exact_costs ? cost : std::min(cost, times(call.calls, dearest_small_call));
    line.largest_constant = std::max(line.largest_constant, size);
  }
  for (const auto& [place, line] : heap_lines(reading, routine.action)) {
    const Count small = calls_up_to(line.counts, few_bytes);
    if (!line.is_direct || small * 2 < line.counts.calls || (lines.contains(place) && lines[place].small >= small))
      continue;
    const double mean = std::min(mean_of(line.cost, line.counts.calls), dearest_small_call);
    const bool is_exact = small == line.counts.calls && has_exact_costs;
    lines[place] = {line.counts.calls, small, calls_up_to(line.counts, 0), is_exact ? line.cost : times(small, mean)};
  }
  return lines;
}

std::pair<std::string, std::string> words_for(const SmallCalls& line, std::string_view name) {
  const std::string calls = fmt::format("{} of {}", counted(line.calls, "call"), name);
  if (line.largest_constant) {
    return {
        fmt::format("{} are for a constant size of no more than {}.", calls, counted(*line.largest_constant, "byte")),
        "Use integers of that size instead, or build this file so that the compiler expands the call."};
  }
  if (line.empty * 2 > line.small) {
    return {fmt::format("{} of {} are for no bytes at all.", with_commas(line.empty), calls),
            "Skip the call when the size is 0."};
  }
  return {fmt::format("{} of {} are for {} bytes or fewer.", with_commas(line.small), calls, few_bytes),
          "Give the usual sizes a path with a constant size, which the compiler turns into a move or two."};
}

}  // namespace

Findings small_copies(const Reading& reading) {
  Findings findings;
  for (const Routine& routine : routines) {
    for (const auto& [place, line] : small_calls(reading, routine)) {
      auto [evidence, advice] = words_for(line, routine.name);
      findings.push_back({.place = place,
                          .at_most = line.cost,
                          .is_estimate = line.small != line.calls || !reading.calls.has_exact_costs(),
                          .evidence = std::move(evidence),
                          .advice = std::move(advice),
                          .counts = {{"calls", line.calls}, {"small_calls", line.small}}});
    }
  }
  return findings;
}

}  // namespace whittle
