// A `rep` instruction counts once, but takes some tens of cycles to start, and needs its registers set first.

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

struct Repeats {
  Count runs = 0;
  Count iterations = 0;
  Count setup = 0;
};

Count setup_of(const Code& code, Index site) {
  constexpr int furthest = 8;
  RegisterSet wanted = code.operation(site).reads & ~code.convention().flags;
  Count setup = 0;
  for (int step = 0; step < furthest && (site = code.previous(site)) != no_index; ++step) {
    const Operation& operation = code.operation(site);
    if (operation.role == Operation::Role::call) break;
    if ((operation.writes & wanted) != 0) ++setup;
    wanted &= ~operation.writes;
  }
  return setup;
}

}  // namespace

Findings short_rep(const Reading& reading) {
  constexpr Count few_iterations = 8;
  const Code& code = reading.code;
  const std::optional<size_t> event = reading.profile.find_event("Rep"_event);
  if (!event) return {};
  std::map<OwnLine, Repeats> lines;
  for (const Index site : code.own_sites(Operation::Role::repeat)) {
    const Count iterations = reading.profile.site_costs[site][*event];
    if (iterations > code.runs(site) * few_iterations) continue;
    Repeats& line = lines[code.line_of(site)];
    line.runs += code.runs(site);
    line.iterations += iterations;
    line.setup += code.runs(site) * setup_of(code, site);
  }

  Findings findings;
  for (const auto& [place, line] : lines) {
    findings.push_back(
        {.place = place,
         .at_most = line.setup,
         .evidence = fmt::format("A `rep` instruction runs {} for only {} steps each, and is slow to start.",
                                 counted(line.runs, "time"), mean_text(mean_of(line.iterations, line.runs))),
         .advice = line.iterations < line.runs
                       ? "Skip it when there is nothing to do. That saves more time than instructions."
                       : "Assign the fields, or copy a constant size. That saves more time than instructions.",
         .counts = {{"runs", line.runs}, {"iterations", line.iterations}}});
  }
  return findings;
}

}  // namespace whittle
