#include "report/diff/change_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace whittle {
namespace {

/// Template names and generated lines run to thousands of characters; JSON has them whole.
constexpr size_t widest_description = 120;

Cell delta_cell(Count delta) {
  if (delta == 0) return delta_text(delta);
  return {delta_text(delta), delta > 0 ? Colour::red : Colour::green};
}

std::vector<Column> change_columns(const std::string& unit, const std::vector<Column>& description) {
  std::vector<Column> columns{
      {unit, Align::right}, {"of total", Align::right}, {"old", Align::right}, {"new", Align::right}};
  for (const Column& column : description) columns.emplace_back(column).widest = widest_description;
  return columns;
}

}  // namespace

std::string delta_text(Count delta) { return (delta > 0 ? "+" : "") + with_commas(delta); }

std::string percent_change_text(Count delta, Count whole) {
  if (delta == 0 || whole == 0) return "";
  const double percent = 100.0 * static_cast<double>(delta) / std::abs(static_cast<double>(whole));
  if (std::abs(percent) < 1e-5) return delta > 0 ? "+0%" : "-0%";
  const int decimals = std::max(1 - static_cast<int>(std::floor(std::log10(std::abs(percent)))), 1);
  return fmt::format("{:+.{}f}%", percent, decimals);
}

std::string changed_totals_text(const std::vector<std::pair<std::string, Change>>& totals, const Terminal& terminal) {
  TextTable table({{}, {"", Align::right}, {"", Align::right}, {"", Align::right}, {}, {"", Align::right}});
  Colour emphasis = Colour::bold;
  for (const auto& [name, change] : totals) {
    table.add_row({{name, emphasis},
                   change.delta() == 0 ? Cell("no change") : delta_cell(change.delta()),
                   percent_change_text(change.delta(), change.before),
                   with_commas(change.before),
                   {"->", Colour::dim},
                   with_commas(change.after)});
    emphasis = Colour::plain;
  }
  return table.render(terminal);
}

ChangeTable::ChangeTable(const std::string& unit, Count whole, const std::vector<Column>& description, size_t most_rows)
    : table_(change_columns(unit, description)), whole_(whole), most_rows_(most_rows == 0 ? SIZE_MAX : most_rows) {}

void ChangeTable::add_row(const Change& change, std::vector<Cell> description) {
  ++rows_;
  if (rows_ <= most_rows_) return show(change, description);
  rest_ = {rest_.before + change.before, rest_.after + change.after};
  if (first_of_rest_.empty()) first_of_rest_ = std::move(description);
}

void ChangeTable::show(const Change& change, const std::vector<Cell>& description) {
  std::vector<Cell> cells{delta_cell(change.delta()), percent_change_text(change.delta(), whole_),
                          with_commas(change.before), with_commas(change.after)};
  cells.insert(cells.end(), description.begin(), description.end());
  table_.add_row(std::move(cells));
}

std::string ChangeTable::render(const Terminal& terminal) && {
  if (rows_ == 0) return "";
  const auto left_out = static_cast<Count>(rows_ - std::min(rows_, most_rows_));
  if (left_out == 1) show(rest_, first_of_rest_);
  if (left_out > 1 && shows_rest_) show(rest_, {{fmt::format("({} more)", with_commas(left_out)), Colour::dim}});
  return '\n' + table_.render(terminal);
}

void write_change(JsonWriter& json, const Change& change) {
  json.field("old", change.before);
  json.field("new", change.after);
  json.field("delta", change.delta());
}

}  // namespace whittle
