// `memcpy`, `memset` and `memcmp` spend more on choosing a method than one or two moves would take.

#include "analysis/advice/heap_sites.h"
#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

constexpr uint64_t few_bytes = 16;

struct SmallCalls {
  std::string_view name;
  Count calls = 0;
  Count small = 0;
  Count empty = 0;
  Count cost = 0;
  std::optional<int64_t> constant_size;
};

/// Among larger calls, a small one is taken to cost no more than this, which is above what glibc takes.
constexpr double dearest_small_call = 28;

/// With `--heap`, the size of every call is on record.
void add_watched(const Reading& reading, std::map<OwnLine, SmallCalls>& lines) {
  for (const HeapAction action : {HeapAction::copy, HeapAction::fill, HeapAction::compare}) {
    for (const auto& [place, line] : heap_lines(reading, action)) {
      const Count small = calls_up_to(line.counts, few_bytes);
      if (!line.is_direct || small * 2 < line.counts.calls || lines.contains(place)) continue;
      const double mean = std::min(mean_of(line.cost, line.counts.calls), dearest_small_call);
      const bool is_exact = small == line.counts.calls && reading.calls.has_exact_costs();
      lines[place] = {line.own_callee, line.counts.calls, small, calls_up_to(line.counts, 0),
                      is_exact ? line.cost : times(small, mean)};
    }
  }
}

/// Any profile shows a size that is a constant, which a compiler leaves to the library under -Os or -fno-builtin.
void add_constant(const Reading& reading, std::map<OwnLine, SmallCalls>& lines) {
  constexpr auto names = std::to_array<std::string_view>({"memcpy", "memmove", "memset", "memcmp", "bcmp"});
  for (const Call& call : reading.calls.to_library(names)) {
    const std::optional<int64_t> size = constant_argument(reading.code, call.site, 2);
    if (!size || static_cast<uint64_t>(*size) > few_bytes) continue;
    SmallCalls& line = lines[reading.code.line_of(call.site)];
    const Count cost = reading.worth_of(call);
    line.name = call.name;
    line.calls += call.calls;
    line.small += call.calls;
    line.cost += reading.calls.has_exact_costs() ? cost : std::min(cost, times(call.calls, dearest_small_call));
    line.constant_size = size;
  }
}

std::pair<std::string, std::string> words_for(const SmallCalls& line) {
  const std::string calls = fmt::format("{} of {}", counted(line.calls, "call"), line.name.empty() ? "it" : line.name);
  if (line.constant_size) {
    return {fmt::format("{} are for {} each.", calls, counted(*line.constant_size, "byte")),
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
  std::map<OwnLine, SmallCalls> lines;
  add_constant(reading, lines);
  add_watched(reading, lines);
  Findings findings;
  for (const auto& [place, line] : lines) {
    auto [evidence, advice] = words_for(line);
    findings.push_back({.place = place,
                        .at_most = line.cost,
                        .is_estimate = line.small != line.calls || !reading.calls.has_exact_costs(),
                        .evidence = std::move(evidence),
                        .advice = std::move(advice),
                        .counts = {{"calls", line.calls}, {"small_calls", line.small}}});
  }
  return findings;
}

}  // namespace whittle
