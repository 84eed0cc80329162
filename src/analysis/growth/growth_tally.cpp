#include "analysis/growth/growth_tally.h"

#include <algorithm>

#include "analysis/growth/takeover.h"
#include "analysis/pairing/source_lines.h"
#include "analysis/rollup/cases.h"

namespace whittle {
namespace {

void put_steepest_first(std::vector<GrowthRow>& rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const GrowthRow& row) {
    return std::tuple(row.fit.exponent, row.fit.is_certain, row.costs.back());
  });
}

/// In the sum of a function, the noise of its large lines can drown a small one that is plainly steep by itself. The
/// function then takes the class of that line.
void raise_to_steepest_line(GrowthRow& function, std::span<const GrowthRow* const> steep_lines,
                            std::span<const Count> sizes, Count least_excess) {
  const GrowthFit& steepest = std::ranges::max(steep_lines, {}, [](const GrowthRow* line) {
                                return std::pair(line->fit.least_rank(), line->fit.is_certain);
                              })->fit;
  const GrowthFit& own = function.fit;
  const bool says_as_much =
      std::pair(own.growth.rank(), own.is_certain) >= std::pair(steepest.growth.rank(), steepest.is_certain);
  if (own.outgrows == Outgrows::yes && says_as_much) return;
  Curve curve;
  Costs rest = function.costs;
  for (const GrowthRow* line : steep_lines) {
    if (line->fit.growth.rank() > steepest.growth.rank()) continue;
    curve.add(line->fit.curve);
    std::ranges::transform(rest, line->costs, rest.begin(), std::minus());
  }
  if (std::ranges::min(rest) < 0) return;  // The instances of a template share their lines.
  // A trace of n log n never comes to matter, and is the likeliest class to be wrong.
  if (steepest.least_rank() <= GrowthClass{GrowthKind::n_log_n}.rank() && rest.back() / 9 > function.costs.back() / 10)
    return;
  const GrowthFit of_rest = fit_growth(sizes, rest, least_excess);
  curve.add(of_rest.growth.is_faster_than_input()
                ? Curve::proportional(static_cast<double>(sizes.back()), static_cast<double>(rest.back()))
                : of_rest.curve);
  function.fit = steepest;
  function.fit.curve = std::move(curve);
}

void raise_to_steepest_lines(GrowthSeries& series, Count least_excess) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const GrowthRow*>> steep_lines;
  for (const GrowthRow& line : series.lines) {
    if (line.fit.outgrows == Outgrows::yes) steep_lines[{line.function, line.object}].push_back(&line);
  }
  for (GrowthRow& function : series.functions) {
    const auto found = steep_lines.find({function.function, function.object});
    if (found == steep_lines.end()) continue;
    // Static functions of different files may have one name.
    std::vector<const GrowthRow*> lines = found->second;
    std::erase_if(lines, [&](const GrowthRow* line) { return line->file != function.file; });
    if (!lines.empty()) raise_to_steepest_line(function, lines, series.sizes, least_excess);
  }
}

}  // namespace

void GrowthTally::add(Count size, const Profile& profile, std::string_view event, Count iterations) {
  const size_t column = require_event(profile, event);
  series_.event = event;
  least_excess_ = least_excess_of(event);
  series_.sizes.push_back(size);
  series_.total.costs.push_back(for_iterations(profile.totals()[column], iterations));
  add_rows(lines_, profile, roll_up(profile, {.by = GroupBy::line, .event = column, .in_order = false}), iterations);
  add_rows(functions_, profile, roll_up(profile, {.event = column, .in_order = false}), iterations);
}

void GrowthTally::add_rows(Rows& rows, const Profile& profile, const Rollup& rollup, Count iterations) const {
  std::map<Index, SourceLines> sources;
  for (const RollupRow& each : rollup.rows) {
    const Count cost = for_iterations(rollup.self[each.costs][rollup.order_event], iterations);
    if (cost == 0) continue;
    const std::string file = each.file == no_index ? "" : profile.files[each.file].path;
    const std::string object(each.object == no_index ? "" : object_name(profile.objects[each.object]));
    // The program itself goes unnamed, since each size may have a build of its own.
    const Key key = each.line != 0 && !file.empty() ? Key{file, each.line, "", ""}
                                                    : Key{file, 0, each.name, each.object == 0 ? "" : object};
    GrowthRow& row = rows[key];
    row.function = each.name;
    row.file = file;
    row.object = object;
    row.line = file.empty() ? 0 : rollup.by == GroupBy::line ? each.line : profile.functions[each.function].line;
    if (row.line != 0 && !profile.files[each.file].stale) {
      const SourceLines& source = sources.try_emplace(each.file, profile, each.file).first->second;
      if (source.has(row.line)) row.source = without_indentation(source[row.line]);
    }
    row.costs.resize(sizes());
    row.costs.back() += cost;
  }
}

GrowthSeries GrowthTally::result() const {
  GrowthSeries series = series_;
  series.total.fit = fit_growth(series.sizes, series.total.costs, least_excess_);
  std::map<std::vector<Count>, GrowthFit> fits;  // The lines of one loop often have the same costs.
  const auto fitted = [&](const Rows& tallied) {
    std::vector<GrowthRow> rows;
    for (const auto& [key, each] : tallied) {
      GrowthRow& row = rows.emplace_back(each);
      row.costs.resize(sizes());
      const auto [entry, is_new] = fits.try_emplace(row.costs);
      if (is_new) entry->second = fit_growth(series.sizes, row.costs, least_excess_);
      row.fit = entry->second;
    }
    return rows;
  };
  series.lines = fitted(lines_);
  series.functions = fitted(functions_);
  raise_to_steepest_lines(series, least_excess_);
  for (std::vector<GrowthRow>* rows : {&series.lines, &series.functions}) {
    find_takeovers(*rows, series.sizes);
    put_steepest_first(*rows);
  }
  // Code that has no line was needed for the takeovers, and is among the functions.
  std::erase_if(series.lines, [](const GrowthRow& row) { return row.line == 0; });
  return series;
}

}  // namespace whittle
