// A test that a loop makes on most trips, and that never went the other way. If the loop changes nothing that the test
// reads, it can be made once. Any other is a check that has never failed, which is worth a look only in a tight loop.

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

/// From the weakest claim to the strongest.
enum class Form : uint8_t { check, end_of_search, of_memory, of_registers };

struct Words {
  std::string_view evidence;
  std::string_view advice;
};

constexpr auto words_by_form = std::to_array<Words>({
    {"", "If one check before the loop can prove it, or it can never fail, take it out."},
    {" and never ends by this test",
     "If this is a search, look the item up by an index, or end the data with a sentinel."},
    {" and always reads the same memory for it",
     "If no other pointer, callee or thread changes that, test it once, before the loop."},
    {" and does not change what it tests", "Make the test once, before the loop, with a loop for each outcome."},
});

struct OneWay {
  Count runs = 0;
  Count loop_entries = 0;
  Count cost = 0;
  Form form = Form::of_registers;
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

    const auto origin = reading.loops.fixed_origin(*body, site, code.operation(site).reads);
    const Form form = origin ? (origin->reads_memory ? Form::of_memory : Form::of_registers)
                      : loop.latch == code.block_index(site) ? Form::end_of_search
                                                             : Form::check;
    if (!origin && is_part_of_switch(code, test)) continue;
    // What is read from memory may be a flag that a callee sets, as after an error.
    const bool may_change = !origin || (origin->reads_memory && !body->calls.empty());
    const Count cost = runs * std::ssize(test.sites);
    if (whole_cost(reading, *body) > cost * (may_change ? widest_loop : widest_loop_if_fixed)) continue;
    OneWay& line = lines[code.line_of(site)];
    line.runs += runs;
    line.loop_entries += loop.entries;
    // Without the test, a tight loop may be unrolled, and any other may lose a jump that only its two paths needed.
    line.cost += cost + (runs * (body->is_tight ? loop_control : 1));
    line.form = std::min(line.form, form);
  }

  Findings findings;
  for (const auto& [place, line] : lines) {
    const Words& words = words_by_form.at(static_cast<size_t>(line.form));
    findings.push_back(
        {.place = place,
         .at_most = line.cost,
         .evidence = fmt::format("A test goes the same way all {} times, in a loop that starts {}{}.",
                                 with_commas(line.runs), counted(line.loop_entries, "time"), words.evidence),
         .advice = std::string(words.advice),
         .counts = {{"tests", line.runs}, {"loop_entries", line.loop_entries}}});
  }
  return findings;
}

}  // namespace whittle
