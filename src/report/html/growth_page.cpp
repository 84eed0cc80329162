// web/growth/data.js describes what is written here.

#include "report/html/growth_page.h"

#include <fmt/core.h>

#include "base/text.h"
#include "output/terminal.h"
#include "report/growth/growth_words.h"
#include "report/html/page.h"
#include "report/html/run_facts.h"

namespace whittle::html {
namespace {

constexpr size_t widest_source = 2000;

/// The two curves of a takeover, from the largest size to a little beyond where they cross.
void write_forecast(JsonWriter& json, const GrowthSeries& series, const Takeover& takeover) {
  constexpr int steps = 24;
  const auto largest = static_cast<double>(series.sizes.back());
  const double reach = static_cast<double>(takeover.size) / largest;
  json.array([&] {
    for (int step = 0; step <= steps + 3; ++step) {
      const double size = largest * std::pow(reach, static_cast<double>(step) / steps);
      json.value(std::vector{size, takeover.steep.at(size), takeover.slower.at(size)});
    }
  });
}

void write_row(JsonWriter& json, Page& page, const Growth& growth, const GrowthSeries& series, const GrowthRow& row) {
  page.short_names().add(row.function);
  page.classify_source(row.file);
  json.field("name", printable(row.function));
  json.field("file", printable(row.file));
  json.field("place", printable(place_text(growth, row)));
  json.field("source", shortened(printable(row.source), widest_source));
  write_counts(json.key("costs"), row.costs);
  json.field("growth", row.fit.text());
  json.field("rank", row.fit.least_rank());
  json.field("exponent", row.fit.exponent);
  json.field("outgrows", deserves_mention(series, row) ? static_cast<int>(row.fit.outgrows) : 0);
  json.field("takeover", takeover_text(series, row));
  if (!row.takeover) return;
  json.field("takeoverSize", row.takeover->size);
  if (!series.has_taken_over(row)) write_forecast(json.key("forecast"), series, *row.takeover);
}

Page::Part add_series(Page& page, const Growth& growth, const GrowthSeries& series) {
  return page.add_object([&](JsonWriter& json) {
    const auto write = [&](const GrowthRow& row) { write_row(json, page, growth, series, row); };
    json.field("headline", growth_headline(series));
    json.field("sizes", series.sizes);
    json.field("isOfCases", !series.cases.empty());
    json.key("total").object([&] { write(series.total); });
    json.key("lines").objects(series.lines, write);
    json.key("functions").objects(series.functions, write);
  });
}

/// The page draws one event, so it has to point to what grows in the others.
std::vector<std::string> warnings_of(const Growth& growth) {
  std::vector<std::string> warnings = growth.warnings;
  for (const GrowthSeries& series : growth.series) {
    for (const GrowthSeries& other : series.other_events) {
      warnings.push_back(fmt::format("{0}: this page does not draw what grows in {1}; for that, add --event {1}",
                                     printable(series.name), other.event));
    }
  }
  return warnings;
}

}  // namespace

std::string growth_page(const Growth& growth) {
  Page page;
  const Page::Part main = page.add_object([&](JsonWriter& json) {
    json.field("title", printable(growth.series.size() == 1 ? growth.series.front().name
                                                            : shell_quoted(growth.last_run.command)));
    json.field("event", printable(growth.event));
    json.field("warnings", warnings_of(growth));
    write_run_facts(json.key("facts"), growth.last_run);
    json.key("series").objects(growth.series, [&](const GrowthSeries& series) {
      json.field("name", printable(series.name));
      json.field("growth", series.total.fit.text());
      json.field("part", add_series(page, growth, series));
    });
  });
  return page.render(growth_assets, main);
}

}  // namespace whittle::html
