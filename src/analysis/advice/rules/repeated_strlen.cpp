// A loop that looks for the end of the same string on every trip.
//
// The same pointer is not yet the same string: `while (fgets(line, ...)) strlen(line)` is sound. So the length must be
// the loop's bound, or else nothing in the loop may be able to write there.

#include <bit>

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

using Role = Operation::Role;

constexpr auto measuring = std::to_array<std::string_view>({"strlen", "wcslen"});
constexpr auto appending =
    std::to_array<std::string_view>({"strcat", "strncat", "wcscat", "__strcat_chk", "__strncat_chk"});
constexpr auto only_reading = std::to_array<std::string_view>({"strlen",
                                                               "wcslen",
                                                               "strcmp",
                                                               "strncmp",
                                                               "strcasecmp",
                                                               "strncasecmp",
                                                               "memcmp",
                                                               "bcmp",
                                                               "strchr",
                                                               "strrchr",
                                                               "strstr",
                                                               "memchr",
                                                               "tolower",
                                                               "toupper",
                                                               "__ctype_b_loc",
                                                               "__ctype_tolower_loc",
                                                               "__ctype_toupper_loc",
                                                               "printf",
                                                               "fprintf",
                                                               "__printf_chk",
                                                               "__fprintf_chk",
                                                               "puts",
                                                               "fputs",
                                                               "putchar",
                                                               "putc",
                                                               "fputc",
                                                               "fwrite"});

class StringInLoop {
 public:
  StringInLoop(const Reading& reading, const LoopBody& body, const Call& call, Loops::Origin origin)
      : reading_(reading), code_(reading.code), body_(body), call_(call), origin_(origin) {}

  /// Whether the loop ends by comparing the result with a variable.
  [[nodiscard]] bool is_bound() const {
    const FlowBlock& block = code_.block_at(call_.site);
    const Index last = block.end_site - 1;
    const bool may_leave = std::ranges::any_of(block.out, [&](const FlowEdge& edge) {
      return !reading_.loops.contains(body_, code_.flow().blocks[edge.block].first_site);
    });
    if (code_.operation(last).role != Role::branch || !may_leave) return false;
    const Test test = test_at(code_, last);
    if (test.call != call_.site || test.compare == no_index) return false;
    const Operation& compare = code_.operation(test.compare);
    return compare.loads || !std::has_single_bit(compare.reads);
  }

  /// A string that the loop appends to need only not be started anew.
  [[nodiscard]] bool is_left_alone(bool appends) const {
    return std::ranges::none_of(body_.stored, [&](const MemoryOperand& place) { return is_in_string(place); }) &&
           std::ranges::none_of(body_.calls, [&](Index site) { return may_write(site, appends); });
  }

 private:
  [[nodiscard]] bool is_in_string(const MemoryOperand& place) const {
    if (place.registers != origin_.registers) return (place.registers & origin_.registers) != 0;
    // The register of a stack frame leads to other variables too.
    return !origin_.offset || place.offset == *origin_.offset;
  }

  [[nodiscard]] bool may_write(Index site, bool appends) const {
    const std::optional<Call> other = reading_.calls.at(site);
    if (!other) return true;
    if (reading_.calls.goes_to_library(*other, only_reading)) return false;
    if (!appends || other->callee == nullptr || code_.is_own(*other->callee)) return true;
    if (reading_.calls.goes_to_library(*other, appending)) return false;
    const auto first = reading_.loops.fixed_origin(body_, site, code_.convention().arguments[0]);
    return !first || (first->registers == origin_.registers && first->offset == origin_.offset);
  }

  const Reading& reading_;
  const Code& code_;
  const LoopBody& body_;
  const Call& call_;
  Loops::Origin origin_;
};

/// `strcat` returns its first argument, and a compiler may keep the pointer in no other way.
std::optional<Loops::Origin> origin_in_result(const Code& code, Index call) {
  const CallingConvention& convention = code.convention();
  const Index after = code.next(call);
  if (after == no_index || code.operation(after).role != Role::copy || code.operation(after).reads != convention.result)
    return std::nullopt;
  const RegisterSet kept = code.operation(after).writes;
  for (Index site = call; site-- > code.block_at(call).first_site;) {
    const Operation& operation = code.operation(site);
    if ((operation.writes & convention.arguments[0]) == 0) continue;
    return operation.role == Role::copy && operation.reads == kept ? std::optional(Loops::Origin{kept}) : std::nullopt;
  }
  return kept == convention.arguments[0] ? std::optional(Loops::Origin{kept}) : std::nullopt;
}

struct Repeated {
  std::string_view name;
  bool appends = false;
  Count calls = 0;
  Count loop_entries = 0;
  Count cost = 0;
};

}  // namespace

Findings repeated_strlen(const Reading& reading) {
  constexpr Count fewest_trips = 3;
  const Code& code = reading.code;
  std::map<OwnLine, Repeated> lines;
  for (const Call& call : reading.calls.of_own_code()) {
    const bool appends = reading.calls.goes_to_library(call, appending);
    if (!appends && !reading.calls.goes_to_library(call, measuring)) continue;
    const LoopBody* const body = reading.loops.around(call.site);
    if (body == nullptr) continue;
    const Count entries = code.flow().loops[body->loop].entries;
    auto origin = reading.loops.fixed_origin(*body, call.site, code.convention().arguments[0]);
    if (!origin && appends) origin = origin_in_result(code, call.site);
    if (!origin || call.calls < entries * fewest_trips) continue;
    const StringInLoop string(reading, *body, call, *origin);
    if ((appends || !string.is_bound()) && !string.is_left_alone(appends)) continue;
    Repeated& line = lines[code.line_of(call.site)];
    line.name = call.name;
    line.appends = appends;
    line.calls += call.calls;
    line.loop_entries += entries;
    line.cost += reading.worth_of(call);
  }

  Findings findings;
  for (const auto& [place, line] : lines) {
    findings.push_back(
        {.place = place,
         .at_most = line.cost,
         .is_estimate = !reading.calls.has_exact_costs(),
         .evidence = fmt::format("A loop that starts {} makes {} of {}, always with the same pointer.",
                                 counted(line.loop_entries, "time"), counted(line.calls, "call"), line.name),
         .advice = line.appends ? "Keep a pointer to the end of the string, and append there."
                                : "Take the length once, before the loop, unless the loop changes it.",
         .counts = {{"calls", line.calls}, {"loop_entries", line.loop_entries}}});
  }
  return findings;
}

}  // namespace whittle
