#include "report/profile/variation_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "output/text_table.h"

namespace whittle {
namespace {

struct CauseWords {
  std::string_view noun;
  std::string_view remedy;
};

CauseWords words_for(InputKind kind) {
  constexpr std::array<CauseWords, 6> words{{
      {"the clock", "--hermetic makes time virtual"},
      {"random bytes", "--hermetic seeds them"},
      {"threads", "--schedule turns runs one at a time"},
      {"signals", "--schedule turns, or turn off the timer that sends them"},
      {"process IDs", "--hermetic fixes them"},
      {"child processes", "--schedule turns, or count one with --process"},
  }};
  return words.at(static_cast<size_t>(kind));
}

std::string likely_causes(const Profile& profile, const Terminal& terminal) {
  TextTable table({{"likely cause"}, {"through", Align::left, true}, {"to try"}});
  const std::vector<VaryingCause> causes = varying_causes(profile);
  for (size_t index = 0; index < causes.size(); ++index) {
    const auto& [kind, what, function, times] = causes[index];
    const bool same_kind = index > 0 && causes[index - 1].kind == kind;
    const std::string through = function.empty() || function == what ? what : fmt::format("{} in {}", what, function);
    table.add_row({std::string(same_kind ? "" : words_for(kind).noun), through,
                   std::string(same_kind ? "" : words_for(kind).remedy)});
  }
  if (!causes.empty()) return table.render(terminal, 2);
  if (profile.conditions.engine != "native")
    return "  This engine records no causes: look for clocks, random bytes and threads.\n";
  if (took_turns(profile)) {
    return "  Its threads took turns. Look for input that differs: a file or cache that one run leaves for the next, "
           "or\n"
           "  whatever comes from outside the run. WHITTLE_SWITCHES=FILE shows where two runs part.\n";
  }
  return "  It used no clock, random bytes, threads or signals. Look for input that differs: a file or cache that one\n"
         "  run leaves for the next, standard input, or the sizes of reads from a pipe or socket.\n";
}

std::string spread_table(const Variation& variation, size_t most_functions, const Terminal& terminal) {
  TextTable table({{"least", Align::right},
                   {"most", Align::right},
                   {"spread", Align::right},
                   {"", Align::right},
                   {"", Align::left, true}});
  const auto add = [&](const Spread& spread, const std::string& share, const Cell& label) {
    table.add_row({with_commas(spread.least), with_commas(spread.most), with_commas(spread.width()), share, label});
  };
  for (size_t event = 0; event < variation.events.size(); ++event) {
    const Spread& total = variation.totals[event];
    if (total.width() == 0) continue;
    const double percent = 100.0 * static_cast<double>(total.width()) / static_cast<double>(total.most);
    add(total, fmt::format("{:.{}f}%", percent, percent < 0.01 ? 5 : 2), {variation.events[event], Colour::bold});
  }
  const size_t shown = std::min(variation.functions.size(), most_functions);
  for (const VariedFunction& function : std::span(variation.functions).first(shown)) {
    add(function.cost, "", {function.name, Colour::cyan});
  }
  if (const size_t more = variation.functions.size() - shown; more != 0) {
    table.add_row({"", "", "", "", {fmt::format("{} more", more), Colour::dim}});
  }
  return table.render(terminal, 2);
}

}  // namespace

std::string could_vary_line(const Profile& profile, const Terminal& terminal) {
  if (profile.repeatable == true) return terminal.paint(Colour::dim, "This run is repeatable.") + '\n';
  std::string nouns;
  std::optional<InputKind> last;
  for (const VaryingCause& cause : varying_causes(profile)) {
    if (last != cause.kind) nouns += fmt::format("{}{}", last ? ", " : "", words_for(cause.kind).noun);
    last = cause.kind;
  }
  if (!last || profile.signal != 0) return "";
  const bool has_threads = std::ranges::count(profile.varying_inputs, InputKind::threads, &VaryingInput::kind) != 0;
  const std::string_view remedy = has_threads ? " --schedule turns steadies them." : "";
  return terminal.paint(Colour::dim, fmt::format("Counts may vary with {}; --repeat 3 tells.{}", nouns, remedy)) + '\n';
}

std::string variation_summary(const Profile& profile, const Variation& variation, size_t most_functions,
                              const Terminal& terminal) {
  if (variation.identical())
    return terminal.paint(Colour::green, fmt::format("{} runs: identical.", variation.runs)) + '\n';
  return fmt::format("{}\n{}\n{}\n",
                     terminal.paint(Colour::yellow, fmt::format("{} runs: the counts vary.", variation.runs)),
                     spread_table(variation, most_functions, terminal), likely_causes(profile, terminal));
}

std::string seeds_summary(const SeedVariation& seeds, size_t most_functions, const Terminal& terminal) {
  const Variation& variation = seeds.variation;
  if (variation.identical()) {
    return terminal.paint(Colour::green, fmt::format("{} seeds: identical.", variation.runs)) + '\n';
  }
  const std::string median = fmt::format("{} seeds: the median is {} {}, under seed {}.", variation.runs,
                                         with_commas(variation.median(Profile::default_event)),
                                         variation.events[Profile::default_event], seeds.median_seed);
  return fmt::format("{}\n{}\n", terminal.paint(Colour::yellow, median),
                     spread_table(variation, most_functions, terminal));
}

}  // namespace whittle
