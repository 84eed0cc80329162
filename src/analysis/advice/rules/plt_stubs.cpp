// A call into a shared library goes by way of a stub, which only jumps on. So does a library's call of its own exported
// function, in case another library replaces it. One flag mends all the stubs of an object, so they are one finding.

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

/// Binding a stub at its first call takes up to so many more instructions than binding it at the start.
constexpr Count lazy_binding = 150;

struct Stubs {
  std::map<OwnLine, Count> lines;
  Count calls = 0;
  Count cost = 0;
  Count calls_within = 0;  ///< Those that come back to the same object.
};

}  // namespace

Findings plt_stubs(const Reading& reading) {
  const Code& code = reading.code;
  const auto object_of = [&](const CodeSymbol& symbol) { return reading.profile.sites[symbol.entry].object; };
  std::map<Index, Stubs> by_object;
  for (const Call& call : reading.calls.of_own_code()) {
    if (call.stub == nullptr) continue;
    Stubs& stubs = by_object[object_of(*call.stub)];
    stubs.lines[code.line_of(call.site)] += call.calls;
    stubs.calls += call.calls;
    if (call.callee != nullptr && object_of(*call.callee) == object_of(*call.stub) && code.is_own(*call.callee))
      stubs.calls_within += call.calls;
  }
  for (const CodeSymbol& symbol : code.symbols()) {
    const auto stubs = by_object.find(object_of(symbol));
    if (stubs != by_object.end() && reading.calls.is_stub(symbol)) stubs->second.cost += symbol.cost + lazy_binding;
  }

  Findings findings;
  for (const auto& [object, stubs] : by_object) {
    if (object == no_index) continue;
    const bool is_mostly_within = stubs.calls_within * 2 > stubs.calls;
    findings.push_back(
        {.place = busiest_line(stubs.lines),
         .at_most = stubs.cost,
         .evidence = fmt::format("{} in {} go through PLT stubs, most often from here.{}", counted(stubs.calls, "call"),
                                 object_name(reading.profile.objects[object]),
                                 stubs.calls_within == 0
                                     ? ""
                                     : fmt::format(" {} are of its own functions.", with_commas(stubs.calls_within))),
         .advice =
             is_mostly_within
                 ? "Link it with -Wl,-Bsymbolic-functions, or hide what it need not export, and compile with -fno-plt."
                 : "Compile with -fno-plt.",
         .counts = {{"calls", stubs.calls}, {"calls_within", stubs.calls_within}}});
  }
  return findings;
}

}  // namespace whittle
