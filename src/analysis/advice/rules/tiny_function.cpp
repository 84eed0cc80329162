// A function that mostly runs so few instructions that getting there and back costs more.

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

using Role = Operation::Role;

/// The mean instructions of one call.
struct Inside {
  double work = 0;
  double overhead = 0;
  bool calls_others = false;
  double passed_on = 0;  ///< The share that ends in a tail call, for which the caller would still set up arguments.
};

/// Whether an indirect jump is a switch, and so no tail call.
bool jumps_within(const Code& code, Index site) {
  if (!code.has_flow()) return false;
  const FlowBlock& block = code.block_at(site);
  return !block.out.empty() && !code.flow().blocks[block.out.front().block].out.empty();
}

/// Nothing for a function that cannot be tiny. A library's is one only if all of its cost is here to see.
std::optional<Inside> inside_of(const Code& code, const CodeSymbol& symbol) {
  constexpr Count most_instructions = 24;
  if (symbol.cost > symbol.entries * most_instructions) return std::nullopt;
  Count overhead = 0;
  Count saves = 0;
  Count calls = 0;
  Count tail_calls = 0;
  Count returns = 0;
  for (const Index site : symbol.sites) {
    const Role role = code.operation(site).role;
    const Index target = role == Role::jump ? code.target_of(site) : site;
    const bool is_tail_call = target != no_index ? &code.symbol_at(target) != &symbol : !jumps_within(code, site);
    const bool is_overhead = role == Role::leave || role == Role::frame || role == Role::padding ||
                             role == Role::save || role == Role::restore || is_tail_call;
    if (is_overhead) overhead += code.runs(site);
    if (is_tail_call) tail_calls += code.runs(site);
    if (role == Role::leave) returns += code.runs(site);
    if (role == Role::save) saves += code.runs(site);
    if (role == Role::call || role == Role::system_call) calls += code.runs(site);
  }
  // Hand-written code may also leave by a branch, or run on into the next symbol, so the returns are what counts.
  const bool calls_others = (calls + symbol.entries - returns) * 10 > symbol.entries;
  // Several saves are for `saved_registers` to explain.
  if (saves > symbol.entries) return std::nullopt;
  if (!code.is_own(symbol) && (calls_others || overhead == symbol.cost)) return std::nullopt;
  return Inside{mean_of(symbol.cost - overhead, symbol.entries), mean_of(overhead, symbol.entries), calls_others,
                std::min(mean_of(tail_calls, symbol.entries), 1.0)};
}

struct Callers {
  std::map<OwnLine, Count> lines;
  std::string_view name;
  Count calls = 0;
  Count glue = 0;
  Count through_pointers = 0;
  Count held_back = 0;
};

std::string advice_for(const Code& code, const CodeSymbol& callee, const Callers& callers) {
  if (!code.is_own(callee)) return "Call it once and keep the result, or write what it does in its place.";
  if (callers.through_pointers * 2 > callers.calls) {
    return "These calls go through a pointer that always leads here; call it by name, and have it inlined.";
  }
  const bool is_called_from_elsewhere = busiest_line(callers.lines).file != code.definition_of(callee).file;
  return is_called_from_elsewhere
             ? "Define it, or its common path, as an inline function in a header, or build with -flto."
             : "Have it inlined, as with `always_inline`; if it is long, split off its rare paths first.";
}

}  // namespace

Findings tiny_function(const Reading& reading) {
  const Code& code = reading.code;
  std::map<const CodeSymbol*, Callers> by_callee;
  for (const Call& call : reading.calls.of_own_code()) {
    if (call.callee == nullptr || call.callee == &code.symbol_at(call.site)) continue;
    // No source calls the instances of a library's templates, or the compiler's helpers.
    if (!code.is_own(*call.callee) && (call.stub == nullptr && code.operation(call.site).target)) continue;
    Callers& callers = by_callee[call.callee];
    callers.name = call.name;
    callers.lines[code.line_of(call.site)] += call.calls;
    callers.calls += call.calls;
    callers.glue += call.calls * reading.calls.glue(call.site);
    if (call.stub != nullptr) callers.glue += times(call.calls, mean_of(call.stub->cost, call.stub->entries));
    callers.held_back +=
        reading.loops.held_back_by(call.site, call.calls * loop_control, call.calls * reading.calls.glue(call.site));
    if (!code.operation(call.site).target) callers.through_pointers += call.calls;
  }

  Findings findings;
  for (const auto& [callee, callers] : by_callee) {
    const std::optional<Inside> inside = inside_of(code, *callee);
    if (!inside) continue;
    const double overhead = inside->overhead + mean_of(callers.glue, callers.calls);
    if (overhead < inside->work) continue;
    const Count still_needed = times(callers.glue, inside->passed_on);
    const OwnLine place = code.is_own(*callee) ? code.definition_of(*callee) : busiest_line(callers.lines);
    findings.push_back({.place = place,
                        .at_most = times(callers.calls, overhead + inside->work) - still_needed + callers.held_back,
                        .evidence = fmt::format(
                            "{} of {} each spend {} instructions on the call and {} on the work{}. They come from {}.",
                            counted(callers.calls, "call"), brief_name(callers.name), mean_text(overhead),
                            mean_text(inside->work), inside->calls_others ? ", beside what it calls" : "",
                            busiest_lines(reading.profile, callers.lines, place)),
                        .advice = advice_for(code, *callee, callers),
                        .counts = {{"calls", callers.calls},
                                   {"overhead", times(callers.calls, overhead)},
                                   {"work", times(callers.calls, inside->work)}}});
  }
  return findings;
}

}  // namespace whittle
