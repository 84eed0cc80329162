// A test that a loop makes on most trips, and that never went the other way. If the loop changes nothing that the test
// reads, it can be made once. Any other is a check that has never failed, which is worth a look only in a tight loop.

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

struct OneWay {
  Count runs = 0;
  Count loop_entries = 0;
  Count cost = 0;
  bool is_fixed = true;
};

/// A compiler makes a `switch` a tree of tests of one value, none of which the user can take out.
bool is_part_of_switch(const Code& code, const Test& test) {
  const Index branch = test.sites.front();
  const auto tests_same_value = [&](const FlowEdge& edge) {
    const FlowBlock& block = code.flow().blocks[edge.block];
    const Index other = block.end_site - 1;
    return !sites_of(block).empty() && other != branch && code.operation(other).role == Operation::Role::branch &&
           code.is_own(other) && code.line_of(other).key() == code.line_of(branch).key() &&
           test_at(code, other).inputs == test.inputs;
  };
  return std::ranges::any_of(code.block_at(branch).in, tests_same_value) ||
         std::ranges::any_of(code.block_at(branch).out, tests_same_value);
}

Count whole_cost(const Reading& reading, const LoopBody& body) {
  auto cost = static_cast<double>(body.cost);
  for (const Index site : body.calls) {
    if (const std::optional<Call> call = reading.calls.at(site))
      cost += static_cast<double>(call->calls) * reading.calls.inside(*call);
  }
  return times(1, cost);
}

}  // namespace

Findings one_way_test(const Reading& reading) {
  constexpr Count fewest_trips = 4;
  // The loop may cost at most so many times as much as the test.
  constexpr Count widest_loop_if_fixed = 25;
  constexpr Count widest_loop = 6;
  const Code& code = reading.code;

  std::map<OwnLine, OneWay> lines;
  for (const Index site : code.own_sites(Operation::Role::branch)) {
    const Count runs = code.runs(site);
    if (code.taken(site) != 0 && code.taken(site) != runs) continue;
    const LoopBody* const body = reading.loops.around(site);
    if (body == nullptr) continue;
    const Loop& loop = code.flow().loops[body->loop];
    if (runs < loop.entries * fewest_trips || runs * 2 < loop.trips) continue;
    const Test test = test_at(code, site);
    if (test.compare == no_index || test.call != no_index) continue;

    // What is read from memory may be a flag that a callee sets, as after an error.
    const auto origin = reading.loops.fixed_origin(*body, site, code.operation(site).reads);
    const bool is_fixed = origin.has_value();
    if (!is_fixed && is_part_of_switch(code, test)) continue;
    const bool may_change = !origin || (origin->is_loaded && !body->calls.empty());
    const Count cost = runs * std::ssize(test.sites);
    if (whole_cost(reading, *body) > cost * (may_change ? widest_loop : widest_loop_if_fixed)) continue;
    OneWay& line = lines[code.line_of(site)];
    line.runs += runs;
    line.loop_entries += loop.entries;
    // Without the test, a tight loop may be unrolled, and any other may lose a jump that only its two paths needed.
    line.cost += cost + (runs * (body->is_tight ? loop_control : 1));
    line.is_fixed &= is_fixed;
  }

  Findings findings;
  for (const auto& [place, line] : lines) {
    findings.push_back({.place = place,
                        .at_most = line.cost,
                        .evidence = fmt::format("A test goes the same way all {} times, in a loop that starts {}{}.",
                                                with_commas(line.runs), counted(line.loop_entries, "time"),
                                                line.is_fixed ? " and does not write what the test reads" : ""),
                        .advice = line.is_fixed
                                      ? "Make the test once, before the loop, with a loop for each outcome."
                                      : "If one check before the loop can prove it, or it can never fail, take it out.",
                        .counts = {{"tests", line.runs}, {"loop_entries", line.loop_entries}}});
  }
  return findings;
}

}  // namespace whittle
