#include "report/profile/run_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>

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

/// The instructions that ran in one object.
struct ObjectShare {
  Index object = no_index;
  Count cost = 0;
  Count inlined = 0;  ///< The part that is in inlined code.
};

/// Costliest first. One pass serves two parts of the summary, since a pass over the sites is most of what each costs.
std::vector<ObjectShare> object_shares(const Profile& profile) {
  const size_t instructions = profile.column_of("Ir"_event);
  std::map<Index, ObjectShare> by_object;
  for (size_t site = 0; site < profile.sites.size();) {
    const Index object = profile.sites[site].object;
    ObjectShare share = by_object.try_emplace(object, ObjectShare{object}).first->second;
    for (; site < profile.sites.size() && profile.sites[site].object == object; ++site) {
      const Count cost = profile.site_costs[site][instructions];
      share.cost += cost;
      share.inlined += profile.frames[profile.sites[site].frame].inlined_into == no_index ? 0 : cost;
    }
    by_object[object] = share;
  }
  std::vector<ObjectShare> shares;
  shares.reserve(by_object.size());
  for (const auto& [object, share] : by_object) shares.push_back(share);
  std::ranges::stable_sort(shares, {}, [&](const ObjectShare& share) {
    return std::pair(-share.cost, share.object == no_index ? "" : object_name(profile.objects[share.object]));
  });
  return shares;
}

std::string objects_summary(const Profile& profile, std::span<const ObjectShare> shares, const Terminal& terminal) {
  if (shares.size() == 1 && shares[0].object == no_index) return program_size_line(profile, terminal);
  Count total = 0;
  for (const ObjectShare& share : shares) total += share.cost;
  // Sizes follow their names directly: as a column of their own they would not fit 80 columns.
  TextTable table({{"", Align::right}, {"", Align::right}, {}});
  const auto add = [&](Count cost, const std::string& name, const std::optional<LoadedSizes>& sizes = {}) {
    table.add_row(
        {with_commas(cost), share_text(cost, total), sizes ? fmt::format("{} ({})", name, sizes_text(sizes)) : name});
  };
  size_t shown = 0;
  Count others = 0;
  Count system = 0;
  for (const auto& [number, cost, inlined] : shares) {
    if (number == no_index) {
      others += cost;
      continue;
    }
    const Object& object = profile.objects[number];
    if (object.kind == ObjectKind::system) {
      system += cost;
    } else if (number == 0 || (cost >= total / 100 && shown < summary_libraries)) {
      if (number != 0) ++shown;
      add(cost, std::string(object_name(object)), object.sizes);
    } else {
      others += cost;
    }
  }
  if (others != 0) add(others, "other code");
  if (system != 0) add(system, "libc and the loader");
  return '\n' + table.render(terminal, 2);
}

bool is_in_loader(const Profile& profile, const RollupRow& row) {
  return row.object != no_index && profile.objects[row.object].kind == ObjectKind::system &&
         object_name(profile.objects[row.object]).starts_with("ld-");
}

/// All functions, of which only those that the summary may show are in order. They come first: the costliest, the
/// loader's, and any with iterations of `rep`.
Rollup leading_functions(const Profile& profile) {
  Rollup rollup = roll_up(profile, {.in_order = false});
  const auto cost = [&](const RollupRow& row) { return rollup.self[row.costs][rollup.order_event]; };
  std::array<Count, summary_functions> highest{};
  highest.fill(std::numeric_limits<Count>::min());
  for (const RollupRow& row : rollup.rows) {
    if (cost(row) <= highest.front() || is_in_loader(profile, row)) continue;
    highest.front() = cost(row);
    std::ranges::sort(highest);
  }
  const std::optional<size_t> rep = profile.find_event("Rep"_event);
  const auto rest = std::ranges::partition(rollup.rows, [&](const RollupRow& row) {
    return cost(row) >= highest.front() || (rep && rollup.self[row.costs][*rep] != 0) || is_in_loader(profile, row);
  });
  put_in_order({rollup.rows.begin(), rest.begin()}, rollup.self, rollup.order_event);
  return rollup;
}

/// The loader's dozens of functions would crowd a short program's own out of the summary.
Rollup with_loader_as_one_row(const Profile& profile, Rollup rollup) {
  const auto loader =
      std::ranges::stable_partition(rollup.rows, [&](const RollupRow& row) { return !is_in_loader(profile, row); });
  if (loader.empty()) return rollup;
  const RollupRow whole{
      .name = "(the loader)", .object = loader[0].object, .inclusive_at_least = true, .costs = loader[0].costs};
  for (const RollupRow& row : loader.next()) add_costs(rollup.self[whole.costs], rollup.self[row.costs]);
  if (rollup.inclusive) std::ranges::copy(rollup.self[whole.costs], (*rollup.inclusive)[whole.costs].begin());
  rollup.rows.erase(loader.begin(), loader.end());
  const auto cost = [&](const RollupRow& row) { return rollup.self[row.costs][rollup.order_event]; };
  const auto is_cheaper = [&](const RollupRow& row) { return cost(row) < cost(whole); };
  rollup.rows.insert(std::ranges::find_if(rollup.rows, is_cheaper), whole);
  return rollup;
}

/// In C++ and Rust the costliest functions are often the standard library's, inlined into the program's own.
std::string inlining_line(const Profile& profile, std::span<const ObjectShare> shares, const Terminal& terminal) {
  Count total = 0;
  Count inlined = 0;
  for (const ObjectShare& share : shares) {
    total += share.cost;
    if (share.object != no_index && profile.objects[share.object].kind != ObjectKind::system) inlined += share.inlined;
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

std::string run_summary(const Profile& profile, const std::optional<Variation>& variation,
                        const std::optional<SeedVariation>& seeds, const std::optional<Path>& saved_as,
                        const Terminal& terminal) {
  // A summary is for reading even in a log, and C++ names can be pages long, so it always has a width.
  const Terminal screen{terminal.colour, terminal.columns == 0 ? 120 : terminal.columns};
  const std::vector<ObjectShare> shares = object_shares(profile);
  std::string text = '\n' + totals_text(profile, screen) + objects_summary(profile, shares, screen) + '\n';
  if (is_of_harness(profile)) {
    const Rollup benchmarks = roll_up(profile, {GroupBy::test_case, profile.column_of("Ir"_event)});
    text += rollup_text(profile, benchmarks, summary_benchmarks, screen) + '\n';
    text += screen.paint(Colour::dim, "`whittle report --by case` lists them all, and `--case NAME` looks into one.") +
            '\n';
  } else if (!variation || variation->identical()) {
    text +=
        rollup_text(profile, with_loader_as_one_row(profile, leading_functions(profile)), summary_functions, screen);
    text += '\n' + inlining_line(profile, shares, screen);
  }
  if (seeds) text += seeds_summary(*seeds, summary_functions, screen);
  text +=
      variation ? variation_summary(profile, *variation, summary_functions, screen) : could_vary_line(profile, screen);
  return text + next_commands(profile, saved_as, screen);
}

}  // namespace whittle
