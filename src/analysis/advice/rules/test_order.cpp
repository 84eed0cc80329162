// A row of tests in which the last one usually decides, so that those before it are usually wasted. It has two forms:
//
//     if (is_valid(x) && x->wanted)           every test that fails leads to the same place
//     if (c == '\n') ... else if (c == ' ')   every test is of the same value, and they exclude each other

#include <bit>

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

using Role = Operation::Role;

/// Calls of anything else may have effects, so that their order matters.
constexpr auto comparisons = std::to_array<std::string_view>(
    {"strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "bcmp", "strchr", "strstr", "memchr", "strlen"});

struct Row {
  Index first = no_index;  ///< The branch of the first test.
  double cost = 0;         ///< Of the tests before the last, once.
  Count decided = 0;       ///< By those.
  bool has_one_outcome = true;
};

class Reader {
 public:
  explicit Reader(const Reading& reading) : code_(reading.code), calls_(reading.calls) {}

  /// The tests that `last` could go before, given the way in which it decides.
  [[nodiscard]] Row row_before(const Test& last, bool by_jumping) const {
    constexpr int longest_row = 16;
    const Index branch = last.sites.front();
    const Index outcome = by_jumping ? code_.target_of(branch) : code_.next(branch);
    const bool is_match = code_.operation(branch).jumps_on_match == by_jumping;
    Row row;
    Index later = branch;
    for (int length = 0; length < longest_row && has_no_effects(code_.block_at(later)); ++length) {
      const Index start = code_.block_at(later).first_site;
      const Index earlier = code_.previous(start);
      if (earlier == no_index || code_.operation(earlier).role != Role::branch) break;
      if (!code_.is_written_by_user(earlier) || code_.block_at(earlier).loop != code_.block_at(branch).loop) break;
      const Test test = test_at(code_, earlier);
      const std::optional<double> cost = cost_of(test);
      const bool jumps_away = code_.next(earlier) == start;
      const bool has_same_outcome = outcome == (jumps_away ? code_.target_of(earlier) : code_.next(earlier));
      if (!cost || guards(test, later) || !(has_same_outcome || (is_match && excludes(test, last)))) break;
      row = {earlier, row.cost + *cost, row.decided + code_.runs(earlier) - code_.runs(start),
             row.has_one_outcome && has_same_outcome};
      later = earlier;
    }
    return row;
  }

  /// Whether what follows `test`, when it passes, is one more comparison that needs no branch, as in `n += a && b`.
  [[nodiscard]] bool passes_to_branchless_test(const Test& test, Index passed) const {
    constexpr Index longest = 6;
    const FlowBlock& block = code_.block_at(passed);
    const Index branch = test.sites.front();
    if (code_.previous(passed) != branch || block.end_site - passed > longest || !has_no_effects(block)) return false;
    if (code_.operation(block.end_site - 1).role == Role::branch || guards(test, passed)) return false;
    return std::ranges::any_of(sites_of(block), [&](Index site) {
      return code_.operation(site).role == Role::compare && code_.is_own(site) &&
             code_.line_of(site).key() == code_.line_of(branch).key();
    });
  }

  /// In a `switch`, the usual value may meet more tests after `branch`, which a test of its own would spare it too.
  [[nodiscard]] Count tests_after(Index branch) const {
    constexpr int deepest_switch = 8;
    Count cost = 0;
    const FlowBlock* block = &code_.block_at(branch);
    for (int depth = 0; depth < deepest_switch && !block->out.empty(); ++depth) {
      const FlowEdge usual = std::ranges::max(block->out, {}, &FlowEdge::flow);
      block = &code_.flow().blocks[usual.block];
      const Index last = block->end_site - 1;
      if (sites_of(*block).empty() || last == branch || !code_.is_own(last) || !has_no_effects(*block)) break;
      if (code_.line_of(last).key() != code_.line_of(branch).key()) break;
      cost += std::ssize(sites_of(*block)) * usual.flow;
    }
    return cost;
  }

  [[nodiscard]] std::optional<double> cost_of(const Test& test) const {
    if (test.compare == no_index) return std::nullopt;
    const auto own = static_cast<double>(test.sites.size());
    if (test.call == no_index) return own;
    const std::optional<Call> call = calls_.at(test.call);
    return call && calls_.goes_to_library(*call, comparisons) ? std::optional(own + calls_.inside(*call))
                                                              : std::nullopt;
  }

 private:
  [[nodiscard]] bool has_no_effects(const FlowBlock& block) const {
    return std::ranges::none_of(sites_of(block), [&](Index site) {
      if (code_.operation(site).role != Role::call) return code_.operation(site).stores;
      const std::optional<Call> call = calls_.at(site);
      return !call || !calls_.goes_to_library(*call, comparisons);
    });
  }

  /// Whether the block of `later` reads memory by way of what `test` has checked, as in `i < n && a[i]`.
  [[nodiscard]] bool guards(const Test& test, Index later) const {
    const Operation& compare = code_.operation(test.compare);
    RegisterSet checked = compare.reads & ~compare.memory.registers;
    for (const Index site : sites_of(code_.block_at(later))) {
      const Operation& operation = code_.operation(site);
      const RegisterSet followed = operation.role == Role::call ? code_.convention().scratch
                                   : operation.loads            ? operation.memory.registers
                                                                : 0;
      if ((followed & checked) != 0) return true;
      const bool reloads = compare.loads && operation.loads && operation.memory == compare.memory;
      checked = reloads || (operation.reads & checked) != 0 ? checked | operation.writes : checked & ~operation.writes;
    }
    return false;
  }

  /// Whether both test one value, and nothing that `one` picks out can be a match for `other`.
  [[nodiscard]] bool excludes(const Test& one, const Test& other) const {
    if (one.call != no_index || other.call != no_index) {
      // As in a row of `strcmp(word, "...")`, where only the word comes from a register.
      return one.call != no_index && other.call != no_index &&
             (one.inputs & other.inputs & code_.convention().preserved) != 0;
    }
    const Operation& first = code_.operation(one.compare);
    const Operation& second = code_.operation(other.compare);
    const auto is_with_constant = [](const Operation& compare) {
      return compare.constant || (!compare.loads && std::has_single_bit(compare.reads));
    };
    // A range that does not start at 0 is tested after a subtraction.
    const bool is_subtracted =
        std::ranges::any_of(other.sites, [&](Index site) { return code_.operation(site).role == Role::set; });
    const bool is_within_range =
        code_.operation(other.sites.front()).tests_range && !is_subtracted &&
        static_cast<uint8_t>(first.constant.value_or(0)) <= static_cast<uint8_t>(second.constant.value_or(0));
    return !is_within_range && one.inputs == other.inputs && loaded_by(one) == loaded_by(other) &&
           is_with_constant(first) && is_with_constant(second);
  }

  [[nodiscard]] std::optional<MemoryOperand> loaded_by(const Test& test) const {
    const auto load = std::ranges::find_if(test.sites, [&](Index site) { return code_.operation(site).loads; });
    return load == test.sites.end() ? std::nullopt : std::optional(code_.operation(*load).memory);
  }

  const Code& code_;
  const Calls& calls_;
};

struct Misordered {
  OwnLine first;
  Count runs = 0;
  Count decided_by_last = 0;
  Count decided_earlier = 0;
  Count at_most = 0;
  bool has_call = false;
  bool is_switch = false;
};

/// How often a test without a branch decides is not on record, but it is still the cheaper one to make first.
void add_calls_before_cheap_tests(const Reading& reading, const Reader& reader, Findings& findings) {
  const Code& code = reading.code;
  for (const Call& call : reading.calls.to_library(comparisons)) {
    const FlowBlock& block = code.block_at(call.site);
    if (code.operation(block.end_site - 1).role != Role::branch || block.out.empty() ||
        !code.is_own(block.end_site - 1))
      continue;
    const Test test = test_at(code, block.end_site - 1);
    const std::optional<double> cost = test.call == call.site ? reader.cost_of(test) : std::nullopt;
    const FlowEdge usual = std::ranges::max(block.out, {}, &FlowEdge::flow);
    if (!cost || usual.flow * 4 < call.calls * 3 ||
        !reader.passes_to_branchless_test(test, code.flow().blocks[usual.block].first_site))
      continue;
    findings.push_back(
        {.place = code.line_of(call.site),
         .at_most = times(call.calls, *cost + loop_control),
         .is_estimate = !reading.calls.has_exact_costs(),
         .evidence = fmt::format("{} of {} of {} pass, and only then comes a test of a few instructions.",
                                 with_commas(usual.flow), counted(call.calls, "call"), call.name),
         .advice = "Make the cheap test first, unless it relies on the other.",
         .counts = {{"runs", call.calls}, {"decided_earlier", call.calls - usual.flow}}});
  }
}

}  // namespace

Findings test_order(const Reading& reading) {
  constexpr Count least_advantage = 3;
  const Code& code = reading.code;
  const Reader reader(reading);
  std::map<OwnLine, Misordered> lines;
  for (const Index site : code.own_sites(Role::branch)) {
    const Count runs = code.runs(site);
    if (runs * 100 < code.least_saving() || !code.is_written_by_user(site)) continue;
    const bool by_jumping = code.taken(site) * 2 > runs;
    const Count decided = by_jumping ? code.taken(site) : runs - code.taken(site);
    const Test last = test_at(code, site);
    const std::optional<double> cost = reader.cost_of(last);
    const Row row = cost ? reader.row_before(last, by_jumping) : Row();
    if (row.first == no_index || decided < row.decided * least_advantage) continue;
    const Count surely = times(decided, row.cost) - times(row.decided, *cost);
    if (surely <= 0) continue;

    Misordered& line = lines[code.line_of(site)];
    line.first = code.line_of(row.first);
    line.runs += code.runs(row.first);
    line.decided_by_last += decided;
    line.decided_earlier += row.decided;
    // What the earlier tests decide, the last may decide too. The new order may also spare the usual way a jump.
    line.at_most += surely + decided + (row.has_one_outcome ? times(row.decided, row.cost) : reader.tests_after(site));
    line.is_switch = !row.has_one_outcome && line.first.key() == code.line_of(site).key();
    line.has_call |= row.cost != std::floor(row.cost) || last.call != no_index;
  }

  Findings findings;
  add_calls_before_cheap_tests(reading, reader, findings);
  for (const auto& [place, line] : lines) {
    const std::string earlier = line.first.key() == place.key()
                                    ? "earlier on this line"
                                    : "from " + line_text(reading.profile, line.first, place);
    findings.push_back(
        {.place = place,
         .at_most = line.at_most,
         .is_estimate = line.has_call && !reading.calls.has_exact_costs(),
         .evidence =
             fmt::format("A test here decides {} of {}, after tests {} that {}.", with_commas(line.decided_by_last),
                         counted(line.runs, "time"), earlier,
                         line.decided_earlier == 0 ? "never do" : "decide only " + with_commas(line.decided_earlier)),
         .advice = line.is_switch
                       ? "Test for the usual value before the rest, in `__builtin_expect` if this is a switch."
                       : "Make it first, unless it relies on the others.",
         .counts = {
             {"runs", line.runs}, {"decided_here", line.decided_by_last}, {"decided_earlier", line.decided_earlier}}});
  }
  return findings;
}

}  // namespace whittle
