#include "analysis/advice/advice.h"

#include "analysis/advice/rules/rules.h"
#include "base/error.h"

namespace whittle {
namespace {

enum class Needs : uint8_t { counts, instructions, branches };

struct Rule {
  std::string_view kind;
  Findings (*find)(const Reading&);
  Needs needs;
};

constexpr auto rules = std::to_array<Rule>({
    {"saved-registers", saved_registers, Needs::branches},
    {"tiny-function", tiny_function, Needs::instructions},
    {"plt-stubs", plt_stubs, Needs::instructions},
    {"one-way-test", one_way_test, Needs::branches},
    {"test-order", test_order, Needs::branches},
    {"small-copies", small_copies, Needs::instructions},
    {"short-rep", short_rep, Needs::instructions},
    {"repeated-strlen", repeated_strlen, Needs::branches},
    {"short-lived-allocations", short_lived_allocations, Needs::instructions},
    {"realloc-steps", realloc_steps, Needs::instructions},
    {"small-reads", small_reads, Needs::instructions},
    {"small-writes", small_writes, Needs::instructions},
    {"dynamic-loader", dynamic_loader, Needs::counts},
});

/// The instructions in the functions that `--heap` watches. Their names are enough for a hint.
Count watchable_cost(const Reading& reading) {
  constexpr auto signs = std::to_array<std::string_view>(
      {"alloc", "_int_free", "operator new", "operator delete", "memcpy", "memmove", "memset", "memcmp"});
  Count cost = 0;
  for (const CodeSymbol& symbol : reading.code.symbols()) {
    const std::string_view name = reading.code.name_of(symbol);
    const auto is_in_name = [&](std::string_view sign) { return name.find(sign) != std::string_view::npos; };
    if (!reading.code.is_own(symbol) && (name == "free" || std::ranges::any_of(signs, is_in_name))) cost += symbol.cost;
  }
  return cost;
}

std::vector<BlindSpot> blind_spots(const Reading& reading) {
  const Code& code = reading.code;
  std::vector<BlindSpot> spots;
  if (!code.has_own_lines())
    spots.push_back({"-g", "Build with -g to get lines, and to tell your code from libraries'."});
  if (!code.has_flow()) {
    spots.push_back(
        {"--engine native",
         fmt::format("This profile has no {}, which most rules read. Make one with `whittle run` on x86-64.",
                     code.has_instructions() ? "branch counts" : "instructions")});
    return spots;
  }
  if (!reading.profile.heap) {
    const double percent = 100 * mean_of(watchable_cost(reading), code.total());
    spots.push_back(
        {"--heap", fmt::format("Run with --heap to have allocations, copies, reads and writes judged by their sizes{}.",
                               percent < 1 ? "" : fmt::format("; allocating and copying take {:.0f}% here", percent))});
  }
  if (!reading.calls.has_exact_costs()) {
    Count unknown = 0;
    for (const Call& call : reading.calls.of_own_code()) unknown += call.name.empty() ? call.calls : 0;
    const std::string blind = unknown < 1000 ? "calls" : with_commas(unknown) + " calls";
    spots.push_back(
        {"--calls",
         fmt::format("Run with --calls to follow {} through pointers, and to cost each call exactly.", blind)});
  }
  return spots;
}

/// The rules multiply counts by small numbers, so they need more room than a valid profile is sure to leave.
void check_counts(const Profile& profile, size_t event) {
  constexpr Count most = Count{1} << 52;
  const auto require = [](Count count) {
    if (count < 0)
      throw bad_input("the profile has negative counts, as a difference does; name the profile of one run");
    if (count > most) throw bad_input("the profile has counts above 2^52, which no run reaches; make it again");
  };
  require(profile.totals()[event]);
  for (size_t site = 0; site < profile.sites.size(); ++site) require(profile.site_costs[site][event]);
  if (!profile.heap) return;
  for (const HeapUse& use : profile.heap->uses) {
    for (const Count count : {use.counts.calls, use.counts.short_lived, use.counts.regrown}) require(count);
  }
}

}  // namespace

std::vector<std::string> kinds_of_finding() {
  std::vector<std::string> kinds;
  kinds.reserve(rules.size());
  for (const Rule& rule : rules) kinds.emplace_back(rule.kind);
  return kinds;
}

Advice advise(const Profile& profile) {
  const std::optional<size_t> event = profile.find_event("Ir"_event);
  if (!event) throw bad_input("the profile does not count instructions; make one with `whittle run`");
  check_counts(profile, *event);
  const Code code(profile, *event);
  const Calls calls(code);
  const Loops loops(code);
  const Reading reading{profile, code, calls, loops};
  const Needs given = code.has_flow() ? Needs::branches : code.has_instructions() ? Needs::instructions : Needs::counts;

  Advice advice{.total = code.total(), .blind_spots = blind_spots(reading)};
  for (const Rule& rule : rules) {
    if (rule.needs > given) continue;
    for (Finding& finding : rule.find(reading)) {
      finding.kind = rule.kind;
      finding.at_most = std::min(finding.at_most, code.total());
      if (finding.at_most >= code.least_saving()) advice.findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(advice.findings, std::greater(), &Finding::at_most);
  return advice;
}

}  // namespace whittle
