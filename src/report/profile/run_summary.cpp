#include "report/profile/run_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/rollup/rollup.h"
#include "base/text.h"
#include "output/text_table.h"
#include "report/profile/profile_text.h"

namespace whittle {
namespace {

constexpr size_t summary_objects = 3;
constexpr size_t summary_functions = 8;

std::string sizes_text(const std::optional<LoadedSizes>& sizes) {
  if (!sizes) return "";
  return fmt::format("text {}, data {}, bss {}", with_commas(sizes->text), with_commas(sizes->data),
                     with_commas(sizes->bss));
}

/// For Cachegrind, which does not say whose code it counted.
std::string program_size_line(const Profile& profile, const Terminal& terminal) {
  if (profile.objects.empty()) return "";
  const Object& program = profile.objects[0];
  return fmt::format("\n  {}  {}\n", printable(object_name(program)),
                     terminal.paint(Colour::dim, sizes_text(program.sizes)));
}

std::string objects_summary(const Profile& profile, const Terminal& terminal) {
  const size_t instructions = profile.column_of("Ir"_event);
  const Rollup rollup = roll_up(profile, {GroupBy::object, instructions});
  if (rollup.rows.size() == 1 && rollup.rows[0].object == no_index) return program_size_line(profile, terminal);
  const Count total = profile.totals()[instructions];
  // Sizes follow their names directly: as a column of their own they would not fit 80 columns.
  TextTable table({{"", Align::right}, {"", Align::right}, {}});
  const auto add = [&](Count cost, const std::string& name, const std::optional<LoadedSizes>& sizes = {}) {
    table.add_row(
        {with_commas(cost), share_text(cost, total), sizes ? fmt::format("{} ({})", name, sizes_text(sizes)) : name});
  };
  size_t shown = 0;
  Count others = 0;
  Count system = 0;
  for (const RollupRow& row : rollup.rows) {
    const Count cost = rollup.self[row.costs][instructions];
    if (row.object == no_index) {
      others += cost;
      continue;
    }
    const Object& object = profile.objects[row.object];
    if (object.kind == ObjectKind::system) {
      system += cost;
    } else if (row.object == 0 || (cost >= total / 100 && ++shown < summary_objects)) {
      add(cost, std::string(row.name), object.sizes);
    } else {
      others += cost;
    }
  }
  if (others != 0) add(others, "other code");
  if (system != 0) add(system, "libc and the loader");
  return '\n' + table.render(terminal, 2);
}

/// The loader's dozens of functions would crowd a short program's own out of the summary.
Rollup with_loader_as_one_row(const Profile& profile, Rollup rollup) {
  const auto loader = std::ranges::stable_partition(rollup.rows, [&](const RollupRow& row) {
    return row.object == no_index || profile.objects[row.object].kind != ObjectKind::system ||
           !object_name(profile.objects[row.object]).starts_with("ld-");
  });
  if (loader.empty()) return rollup;
  const RollupRow whole{
      .name = "(the loader)", .object = loader[0].object, .inclusive_at_least = true, .costs = loader[0].costs};
  for (const RollupRow& row : loader.next()) add_costs(rollup.self[whole.costs], rollup.self[row.costs]);
  if (rollup.inclusive) std::ranges::copy(rollup.self[whole.costs], (*rollup.inclusive)[whole.costs].begin());
  rollup.rows.erase(loader.begin(), loader.end());
  const auto cost = [&](const RollupRow& row) { return rollup.self[row.costs][rollup.order_event]; };
  rollup.rows.insert(std::ranges::upper_bound(rollup.rows, cost(whole), std::greater(), cost), whole);
  return rollup;
}

/// In C++ and Rust the costliest functions are often the standard library's, inlined into the program's own.
std::string inlining_line(const Profile& profile, const Terminal& terminal) {
  const size_t instructions = profile.column_of("Ir"_event);
  Count total = 0;
  Count inlined = 0;
  for (size_t index = 0; index < profile.sites.size(); ++index) {
    const Site& site = profile.sites[index];
    total += profile.site_costs[index][instructions];
    if (profile.frames[site.frame].inlined_into != no_index && site.object != no_index &&
        profile.objects[site.object].kind != ObjectKind::system) {
      inlined += profile.site_costs[index][instructions];
    }
  }
  if (inlined <= total / 2) return "";
  return terminal.paint(Colour::dim, "Most of this is inlined code; `whittle report --by symbol` shows where.") + '\n';
}

struct CauseWords {
  std::string_view noun;
  std::string_view remedy;
};

CauseWords words_for(InputKind kind) {
  constexpr std::array<CauseWords, 6> words{{
      {"the clock", "--hermetic makes time virtual"},
      {"random bytes", "--hermetic seeds them"},
      {"threads", "use one thread, or count one part with --region"},
      {"signals", "turn off the timer or profiler that sends them"},
      {"process IDs", "--hermetic fixes them"},
      {"child processes", "count one with --process"},
  }};
  return words.at(static_cast<size_t>(kind));
}

std::string could_vary_line(const Profile& profile, const Terminal& terminal) {
  std::string nouns;
  std::optional<InputKind> last;
  for (const VaryingCause& cause : varying_causes(profile)) {
    if (last != cause.kind) nouns += fmt::format("{}{}", last ? ", " : "", words_for(cause.kind).noun);
    last = cause.kind;
  }
  if (!last || profile.signal != 0) return "";
  return terminal.paint(Colour::dim, fmt::format("Counts may vary with {}; --repeat 3 tells.", nouns)) + '\n';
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
  return "  It used no clock, random bytes, threads or signals. Look for input that differs: a file or cache that one\n"
         "  run leaves for the next, standard input, or the sizes of reads from a pipe or socket.\n";
}

std::string variation_summary(const Profile& profile, const Variation& variation, const Terminal& terminal) {
  if (variation.identical())
    return terminal.paint(Colour::green, fmt::format("{} runs: identical.", variation.runs)) + '\n';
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
  const size_t shown = std::min(variation.functions.size(), summary_functions);
  for (const VariedFunction& function : std::span(variation.functions).first(shown)) {
    add(function.cost, "", {function.name, Colour::cyan});
  }
  if (const size_t more = variation.functions.size() - shown; more != 0) {
    table.add_row({"", "", "", "", {fmt::format("{} more", more), Colour::dim}});
  }
  return fmt::format("{}\n{}\n{}\n",
                     terminal.paint(Colour::yellow, fmt::format("{} runs: the counts vary.", variation.runs)),
                     table.render(terminal, 2), likely_causes(profile, terminal));
}

std::string next_commands(const std::optional<Path>& saved_as, const Terminal& terminal) {
  const std::string file = saved_as ? ' ' + printable(shell_quoted({saved_as->string()})) : "";
  const auto command = [&](const std::string& words) { return terminal.paint(Colour::bold, "whittle " + words); };
  return fmt::format("Next: {}, {}, or edit, run again and {}\n", command("report" + file), command("annotate" + file),
                     command("diff"));
}

}  // namespace

std::string run_summary(const Profile& profile, Rollup functions, const std::optional<Variation>& variation,
                        const std::optional<Path>& saved_as, const Terminal& terminal) {
  // Also in a log, a summary is for reading: C++ names can be pages long.
  const Terminal screen{terminal.colour, terminal.columns == 0 ? 120 : terminal.columns};
  std::string text = '\n' + totals_text(profile, screen) + objects_summary(profile, screen) + '\n';
  if (!variation || variation->identical()) {
    text += rollup_text(profile, with_loader_as_one_row(profile, std::move(functions)), summary_functions, screen);
    text += '\n' + inlining_line(profile, screen);
  }
  text += variation ? variation_summary(profile, *variation, screen) : could_vary_line(profile, screen);
  return text + next_commands(saved_as, screen);
}

}  // namespace whittle
