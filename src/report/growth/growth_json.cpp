#include <algorithm>
#include <map>

#include "report/growth/growth_report.h"

namespace whittle {
namespace {

struct RowOfSeries {
  const GrowthSeries* series = nullptr;
  const GrowthRow* row = nullptr;
};

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void write_fit_fields(JsonWriter& json, const GrowthRow& row) {
  constexpr std::array verdicts{"no", "maybe", "yes"};
  json.field("exponent", row.fit.exponent);
  json.field("costs", row.costs);
  json.field("growth", row.fit.growth.name());
  json.field("certain", row.fit.is_certain);
  json.key("alternatives").array([&] {
    for (const GrowthClass& rival : row.fit.rivals) json.value(rival.name());
  });
  json.field("faster_than_input", verdicts.at(static_cast<size_t>(row.fit.outgrows)));
}

/// The rows of all series in one array. Those with no exponent have another, so that this one can be sorted by it.
void write_rows(JsonWriter& json, const std::string& name, std::span<const GrowthSeries> all,
                std::vector<GrowthRow> GrowthSeries::* table) {
  std::vector<RowOfSeries> rows;
  for (const GrowthSeries& series : all) {
    for (const GrowthRow& row : series.*table) rows.push_back({&series, &row});
  }
  std::ranges::stable_sort(rows, std::greater(), [](const RowOfSeries& each) {
    return std::pair(each.row->fit.exponent, each.row->fit.is_certain);
  });
  const auto write_row = [&](const RowOfSeries& each) {
    const GrowthRow& row = *each.row;
    json.field("file", unless_empty(row.file));
    json.field("line", row.line == 0 ? std::nullopt : std::optional(row.line));
    json.field("name", row.function);
    json.field("object", unless_empty(row.object));
    write_fit_fields(json, row);
    json.field("share", each.series->share_of(row));
    json.field("takes_over_at", row.takeover ? std::optional(row.takeover->size) : std::nullopt);
    json.field("series", each.series->name);
  };
  const auto irregular = std::ranges::find_if(rows, [](const RowOfSeries& each) { return !each.row->fit.exponent; });
  json.key(name).objects(std::span(rows.begin(), irregular), write_row);
  json.key("irregular_" + name).objects(std::span(irregular, rows.end()), write_row);
}

void write_tables(JsonWriter& json, std::span<const GrowthSeries> all) {
  write_rows(json, "lines", all, &GrowthSeries::lines);
  write_rows(json, "functions", all, &GrowthSeries::functions);
}

void write_other_events(JsonWriter& json, const Growth& growth) {
  std::map<std::string, std::vector<GrowthSeries>> by_event;
  for (const GrowthSeries& series : growth.series) {
    for (const GrowthSeries& other : series.other_events) by_event[other.event].push_back(other);
  }
  json.key("other_events").objects(by_event, [&](const auto& each) {
    json.field("event", each.first);
    write_tables(json, each.second);
  });
}

}  // namespace

void write_growth_fields(JsonWriter& json, const Growth& growth) {
  json.field("event", growth.event);
  json.field("complete", growth.failure.empty());
  json.field("sizes", growth.series.size() == 1 ? std::optional(growth.series.front().sizes) : std::nullopt);
  json.key("series").objects(growth.series, [&](const GrowthSeries& series) {
    json.field("name", series.name);
    json.field("sizes", series.sizes);
    json.field("cases", series.cases);
    write_fit_fields(json, series.total);
  });
  write_tables(json, growth.series);
  write_other_events(json, growth);
}

}  // namespace whittle
