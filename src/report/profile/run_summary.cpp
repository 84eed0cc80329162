#include "report/profile/run_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/rollup/cases.h"
#include "analysis/rollup/rollup.h"
#include "analysis/rollup/script_view.h"
#include "base/text.h"
#include "output/text_table.h"
#include "report/profile/profile_text.h"
#include "report/profile/variation_text.h"

namespace whittle {
namespace {

constexpr size_t summary_libraries = 2;
constexpr size_t summary_functions = 8;
constexpr size_t summary_benchmarks = 25;

std::string sizes_text(const std::optional<LoadedSizes>& sizes) {
  if (!sizes) return "";
  return fmt::format("text {}, data {}, bss {}", with_commas(sizes->text), with_commas(sizes->data),
                     with_commas(sizes->bss));
}

/// Takes the place of the table of objects under Cachegrind, which does not say whose code it counted.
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
    } else if (row.object == 0 || (cost >= total / 100 && shown < summary_libraries)) {
      if (row.object != 0) ++shown;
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

std::string next_commands(const Profile& profile, const std::optional<Path>& saved_as, const Terminal& terminal) {
  const std::string file = saved_as ? ' ' + printable(shell_quoted({saved_as->string()})) : "";
  const auto command = [&](const std::string& words) { return terminal.paint(Colour::bold, "whittle " + words); };
  if (has_script_calls(profile)) {
    return fmt::format("Next: {}, or edit, run again and {}\n", command("report --by script" + file),
                       command("diff --by script"));
  }
  return fmt::format("Next: {}, {}, or edit, run again and {}\n", command("report" + file), command("annotate" + file),
                     command("diff"));
}

}  // namespace

std::string run_summary(const Profile& profile, Rollup functions, const std::optional<Variation>& variation,
                        const std::optional<SeedVariation>& seeds, const std::optional<Path>& saved_as,
                        const Terminal& terminal) {
  // A summary is for reading even in a log, and C++ names can be pages long, so it always has a width.
  const Terminal screen{terminal.colour, terminal.columns == 0 ? 120 : terminal.columns};
  std::string text = '\n' + totals_text(profile, screen) + objects_summary(profile, screen) + '\n';
  if (is_of_harness(profile)) {
    const Rollup benchmarks = roll_up(profile, {GroupBy::test_case, profile.column_of("Ir"_event)});
    text += rollup_text(profile, benchmarks, summary_benchmarks, screen) + '\n';
    text += screen.paint(Colour::dim, "`whittle report --by case` lists them all, and `--case NAME` looks into one.") +
            '\n';
  } else if (!variation || variation->identical()) {
    text += rollup_text(profile, with_loader_as_one_row(profile, std::move(functions)), summary_functions, screen);
    text += '\n' + inlining_line(profile, screen);
  }
  if (seeds) text += seeds_summary(*seeds, summary_functions, screen);
  text +=
      variation ? variation_summary(profile, *variation, summary_functions, screen) : could_vary_line(profile, screen);
  return text + next_commands(profile, saved_as, screen);
}

}  // namespace whittle
