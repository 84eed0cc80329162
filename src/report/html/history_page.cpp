// web/history/data.js describes what is written here.

#include "report/html/history_page.h"

#include <algorithm>

#include "base/text.h"
#include "report/diff/diff_report.h"
#include "report/html/page.h"

namespace whittle::html {
namespace {

/// The history's own event, then the others that any point has.
std::vector<std::string> events_of(const History& history, const BenchmarkHistory& benchmark) {
  std::vector events{history.event};
  for (const HistoryPoint& point : benchmark.points) {
    for (const std::string& event : point.result.events) {
      if (std::ranges::count(events, event) == 0) events.push_back(event);
    }
  }
  return events;
}

void write_count_or_null(JsonWriter& json, std::optional<Count> count) {
  if (count) {
    write_count(json, *count);
  } else {
    json.value(nullptr);
  }
}

void write_point(JsonWriter& json, const HistoryPoint& point, const std::vector<std::string>& events) {
  const Result& result = point.result;
  json.field("revision", printable(point.revision));
  json.field("label", printable(point.label));
  json.field("date", point.date);
  json.field("subject", printable(point.subject));
  json.field("status", status_name(result.status));
  if (!result.ok()) json.field("failure", result.failure);
  json.key("totals").array([&] {
    for (const std::string& event : events) write_count_or_null(json, result.total(event));
  });
  const bool has_size = result.ok() && result.size;
  write_count_or_null(json.key("size"), has_size ? std::optional(loaded_bytes(*result.size)) : std::nullopt);
}

void write_step(JsonWriter& json, const Step& step) {
  json.field("from", step.from);
  json.field("to", step.to);
  write_count(json.key("before"), step.before);
  write_count(json.key("after"), step.after);
  json.field("changes", step.changes);
  json.key("functions").objects(step.functions, [&](const StepFunction& function) {
    json.field("name", printable(function.name));
    write_count(json.key("before"), function.before);
    write_count(json.key("after"), function.after);
  });
  if (step.lines.empty()) return;
  json.key("lines").objects(step.lines, [&](const LineChange& line) {
    json.field("place", printable(line_place_text(line)));
    json.field("text", printable(line.text));
    write_count(json.key("before"), line.cost.before);
    write_count(json.key("after"), line.cost.after);
  });
}

Page::Part add_benchmark(Page& page, const History& history, const BenchmarkHistory& benchmark) {
  const std::vector<std::string> events = events_of(history, benchmark);
  for (const Step& step : benchmark.steps) {
    for (const StepFunction& function : step.functions) page.short_names().add(function.name);
  }
  return page.add_object([&](JsonWriter& json) {
    json.field("events", events);
    json.field("baseline", benchmark.baseline);
    json.key("points").objects(benchmark.points, [&](const HistoryPoint& point) { write_point(json, point, events); });
    json.key("steps").objects(benchmark.steps, [&](const Step& step) { write_step(json, step); });
  });
}

}  // namespace

std::string history_page(const History& history) {
  Page page;
  const Page::Part main = page.add_object([&](JsonWriter& json) {
    json.field("title", printable(history.title));
    json.field("warnings", history.warnings);
    json.key("benchmarks").objects(history.benchmarks, [&](const BenchmarkHistory& benchmark) {
      json.field("name", printable(benchmark.name));
      json.field("part", add_benchmark(page, history, benchmark));
    });
  });
  return page.render(history_assets, main);
}

}  // namespace whittle::html
