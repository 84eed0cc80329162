#include <fmt/core.h>

#include <algorithm>

#include "analysis/rollup/own_code.h"
#include "base/text.h"
#include "output/text_table.h"
#include "report/growth/growth_report.h"
#include "report/growth/growth_words.h"

namespace whittle {
namespace {

using Rows = std::vector<const GrowthRow*>;

/// How many of the rows that keep pace with the input are shown beside those that do not.
constexpr size_t most_other_rows = 3;
constexpr size_t widest_name = 60;

std::string exponent_text(const GrowthFit& fit) { return fit.exponent ? fmt::format("{:.2f}", *fit.exponent) : ""; }

/// A line that is about to take over may still be a hundredth of a percent.
std::string fine_share_text(double share) {
  if (share == 0) return "";
  return share < 0.00005 ? "<0.01%" : fmt::format("{:.2f}%", 100 * share);
}

class GrowthPrinter {
 public:
  GrowthPrinter(const Growth& growth, const GrowthTextOptions& options, const Terminal& terminal)
      : growth_(growth), options_(options), terminal_(terminal) {}

  [[nodiscard]] std::string text() {
    const bool is_alone = growth_.series.size() == 1;
    std::string text = is_alone ? series_text(growth_.series.front()) : overview();
    for (const GrowthSeries& series : growth_.series) {
      if (!is_alone && (options_.all || any_row_of(series, deserves_mention))) text += '\n' + series_text(series);
    }
    return text + advice();
  }

 private:
  static bool any_row_of(const GrowthSeries& series, const auto& holds) {
    const auto holds_here = [&](const GrowthRow& row) { return holds(series, row); };
    const auto holds_in = [&](const GrowthSeries& other) { return any_row_of(other, holds); };
    return std::ranges::any_of(series.lines, holds_here) || std::ranges::any_of(series.functions, holds_here) ||
           std::ranges::any_of(series.other_events, holds_in);
  }

  /// Notes a doubt, so that the advice speaks only of what is on the screen.
  Cell class_cell(const GrowthFit& fit, const std::string& suffix = "") {
    shows_doubt_ = shows_doubt_ || !fit.is_certain;
    if (fit.outgrows == Outgrows::no) return fit.text() + suffix;
    return {fit.text() + suffix,
            fit.outgrows == Outgrows::yes && fit.growth.rank() > 1.2 ? Colour::red : Colour::yellow};
  }

  Cell steepest_part_cell(const GrowthSeries& series) {
    const auto order = [](const GrowthFit& fit) { return std::tuple(fit.outgrows, fit.is_certain, fit.least_rank()); };
    const GrowthFit* steepest = nullptr;
    std::string suffix;
    const auto search = [&](const GrowthSeries& part) {
      for (const auto* rows : {&part.lines, &part.functions}) {
        for (const GrowthRow& row : *rows) {
          if (!deserves_mention(part, row) || (steepest != nullptr && order(row.fit) <= order(*steepest))) continue;
          steepest = &row.fit;
          suffix = &part == &series ? "" : " in " + part.event;
        }
      }
    };
    search(series);
    std::ranges::for_each(series.other_events, search);
    return steepest == nullptr ? "" : class_cell(*steepest, suffix);
  }

  [[nodiscard]] std::string overview() {
    TextTable table({{"growth"},
                     {"exponent", Align::right},
                     {"sizes", Align::right},
                     {"n", Align::right},
                     {growth_.event + " at the largest", Align::right},
                     {"steepest part"},
                     {.heading = "cases", .shrinks = true}});
    for (const GrowthSeries& series : growth_.series) {
      table.add_row({class_cell(series.total.fit),
                     exponent_text(series.total.fit),
                     std::to_string(series.sizes.size()),
                     fmt::format("{} to {}", with_commas(series.sizes.front()), with_commas(series.sizes.back())),
                     with_commas(series.total.costs.back()),
                     steepest_part_cell(series),
                     {series.name, Colour::cyan}});
    }
    return table.render(terminal_, 2);
  }

  [[nodiscard]] std::string series_text(const GrowthSeries& series) {
    TextTable totals({{"n", Align::right},
                      {growth_.event + (series.cases.empty() ? "" : " each"), Align::right},
                      {"over n", Align::right}});
    for (size_t at = 0; at < series.sizes.size(); ++at) {
      const double per_item = static_cast<double>(series.total.costs[at]) / static_cast<double>(series.sizes[at]);
      totals.add_row(
          {with_commas(series.sizes[at]),
           with_commas(series.total.costs[at]),
           {per_item < 1000 ? fmt::format("{:.1f}", per_item) : with_commas(std::llround(per_item)), Colour::dim}});
    }
    std::string text = fmt::format("{}\n\n{}\n{}. The total{}, at these sizes: {}\n",
                                   terminal_.paint(Colour::bold, printable(series.name)), totals.render(terminal_, 2),
                                   terminal_.paint(Colour::bold, growth_headline(series)),
                                   series.other_events.empty() ? "" : " of " + series.event, series.total.fit.text());
    for (const GrowthSeries& other : series.other_events) text += tables_text(other);
    return text + tables_text(series);
  }

  [[nodiscard]] std::string tables_text(const GrowthSeries& series) {
    std::string text;
    if (options_.lines) text += table_text(series, series.lines, true);
    if (options_.functions) text += table_text(series, series.functions, false);
    return text;
  }

  /// The rows to show, in groups: the certain, the doubtful, and the costliest of the rest.
  [[nodiscard]] std::array<Rows, 3> grouped(const GrowthSeries& series, const std::vector<GrowthRow>& rows) const {
    std::array<Rows, 3> groups;
    auto& [faster, doubtful, others] = groups;
    for (const GrowthRow& row : rows) {
      const bool is_doubtful = row.fit.outgrows == Outgrows::maybe && (options_.all || deserves_mention(series, row));
      (row.fit.outgrows == Outgrows::yes ? faster : is_doubtful ? doubtful : others).push_back(&row);
    }
    const auto cost = [](const GrowthRow* row) { return row->costs.back(); };
    // Exponents would put a row in doubt, whose slope is partly chance, above a larger one that is certain.
    std::ranges::stable_sort(faster, std::greater(),
                             [&](const GrowthRow* row) { return std::pair(row->fit.least_rank(), cost(row)); });
    std::ranges::stable_sort(doubtful, std::greater(), cost);
    if (!options_.all) std::ranges::stable_sort(others, std::greater(), cost);
    return groups;
  }

  [[nodiscard]] std::string table_text(const GrowthSeries& series, const std::vector<GrowthRow>& rows, bool are_lines) {
    const std::array<Rows, 3> groups = grouped(series, rows);
    const size_t others_limit = growth_.series.size() == 1 ? std::min(options_.limit, most_other_rows) : 0;
    const std::array limits{options_.limit, (options_.limit + 1) / 2, others_limit};
    constexpr std::array remarks{"more", "more in doubt", "others"};
    TextTable table({{series.event == growth_.event ? "growth" : "growth of " + series.event},
                     expendable(2, "exponent"),
                     expendable(1, fmt::format("{} at {}", series.event, with_commas(series.sizes.back()))),
                     {"share", Align::right},
                     {"takes over at", Align::right},
                     {.heading = are_lines ? "line" : "function", .shrinks = true, .widest = widest_name},
                     {.heading = are_lines ? "function" : "in", .shrinks = true, .widest = widest_name}});
    bool has_rows = false;
    for (size_t group = 0; group < groups.size(); ++group) {
      const size_t shown = options_.all ? groups[group].size() : std::min(groups[group].size(), limits.at(group));
      for (const GrowthRow* row : std::span(groups[group]).first(shown)) table.add_row(cells(series, *row, are_lines));
      has_rows = has_rows || shown > 0;
      if (shown == groups[group].size() || limits.at(group) == 0) continue;
      const auto left_out = static_cast<Count>(groups[group].size() - shown);
      table.add_row({"", "", "", "", "", {with_commas(left_out) + ' ' + remarks.at(group), Colour::dim}});
    }
    return has_rows ? '\n' + table.render(terminal_, 2) : "";
  }

  [[nodiscard]] std::vector<Cell> cells(const GrowthSeries& series, const GrowthRow& row, bool is_line) {
    const Cell name{row.function, is_line ? Colour::dim : Colour::cyan, shortened_function};
    const Cell place{place_text(growth_, row), is_line ? Colour::cyan : Colour::dim, shortened_path};
    return {class_cell(row.fit),           exponent_text(row.fit),
            with_commas(row.costs.back()), fine_share_text(series.share_of(row)),
            takeover_text(series, row),    is_line ? place : name,
            is_line ? name : place};
  }

  [[nodiscard]] std::string advice() const {
    const auto any_row = [&](const auto& holds) {
      return std::ranges::any_of(growth_.series, [&](const GrowthSeries& series) { return any_row_of(series, holds); });
    };
    std::string text;
    if (shows_doubt_) {
      text += "These sizes cannot settle the rows with \"or\", \"?\" or \"irregular\"; add more, and larger ones.\n";
    }
    const auto is_steep_library = [](const GrowthSeries&, const GrowthRow& row) {
      const bool is_library = row.file.empty() ? row.object.starts_with("lib")
                                               : is_library_source(row.file) || row.object.starts_with("libc.");
      return row.fit.outgrows == Outgrows::yes && is_library;
    };
    const auto is_own = [](const GrowthSeries&, const GrowthRow& row) {
      return !row.source.empty() && !is_library_source(row.file);
    };
    if (options_.suggests_blame && any_row(is_steep_library) && any_row(is_own)) {
      text += "Some of this is library code; --blame charges it to your line that led there.\n";
    }
    return text.empty() ? "" : '\n' + terminal_.paint(Colour::dim, text.substr(0, text.size() - 1)) + '\n';
  }

  const Growth& growth_;
  const GrowthTextOptions& options_;
  const Terminal& terminal_;
  bool shows_doubt_ = false;
};

}  // namespace

std::string growth_text(const Growth& growth, const GrowthTextOptions& options, const Terminal& terminal) {
  return GrowthPrinter(growth, options, terminal).text();
}

}  // namespace whittle
