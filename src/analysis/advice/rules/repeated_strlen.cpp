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
constexpr auto appending = std::to_array<std::string_view>({"strcat", "strncat", "wcscat"});
constexpr auto only_reading = std::to_array<std::string_view>(
    {"strlen", "wcslen", "strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "bcmp", "strchr", "strrchr",
     "strstr", "memchr", "tolower", "toupper", "__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc"});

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

  /// For `strcat`, only a call that is given the buffer first can have started it anew.
  [[nodiscard]] bool is_left_alone(bool only_by_first_argument) const {
    const RegisterSet pointer = origin_.registers;
    const bool is_in_frame = pointer == code_.convention().stack_pointer && !origin_.is_loaded;
    const bool is_stored_to = std::ranges::any_of(body_.stored, [&](const MemoryOperand& place) {
      return pointer == 0 || is_in_frame ? place.registers == pointer : (place.registers & pointer) != 0;
    });
    return !is_stored_to &&
           std::ranges::none_of(body_.calls, [&](Index site) { return may_write(site, only_by_first_argument); });
  }

 private:
  [[nodiscard]] bool may_write(Index site, bool only_by_first_argument) const {
    const std::optional<Call> other = reading_.calls.at(site);
    if (!other) return true;
    if (reading_.calls.goes_to_library(*other, only_reading)) return false;
    if (only_by_first_argument && reading_.calls.goes_to_library(*other, appending)) return false;
    // The user's own functions may know the buffer without being given it.
    if (other->callee == nullptr || code_.is_own(*other->callee)) return true;
    const auto arguments = std::span(code_.convention().arguments).first(only_by_first_argument ? 1 : 3);
    return std::ranges::any_of(arguments, [&](RegisterSet argument) {
      const auto origin = reading_.loops.fixed_origin(body_, site, argument);
      return origin && origin->registers == origin_.registers;
    });
  }

  const Reading& reading_;
  const Code& code_;
  const LoopBody& body_;
  const Call& call_;
  Loops::Origin origin_;
};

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
    const auto origin = reading.loops.fixed_origin(*body, call.site, code.convention().arguments[0]);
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
