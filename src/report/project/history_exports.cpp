#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "output/escaping.h"
#include "report/diff/diff_report.h"
#include "report/project/comparison_report.h"
#include "report/project/history_report.h"

namespace whittle {
namespace {

/// All benchmarks have the same points.
void for_each_point_oldest_first(const History& history, const auto& visit) {
  for (size_t index = 0; index < history.benchmarks.front().points.size(); ++index) {
    for (const BenchmarkHistory& benchmark : history.benchmarks) visit(benchmark, benchmark.points[index]);
  }
}

void write_point(JsonWriter& json, const History& history, const BenchmarkHistory& benchmark,
                 const HistoryPoint& point) {
  json.field("revision", point.revision);
  json.field("label", point.label);
  json.field("date", point.date);
  json.field("subject", point.subject);
  json.field("benchmark", benchmark.name);
  json.field("status", status_name(point.result.status));
  json.key("totals").costs(point.result.events, point.result.totals);
  write_size_field(json, point.result.size);
  json.field("percent", benchmark.percent(point, history.event));
  json.field("size_percent", benchmark.size_percent(point));
  if (!point.result.ok()) json.field("failure", point.result.failure);
}

void write_step(JsonWriter& json, const BenchmarkHistory& benchmark, const Step& step) {
  json.field("benchmark", benchmark.name);
  json.field("from", benchmark.points[step.from].revision);
  json.field("to", benchmark.points[step.to].revision);
  write_change(json, {step.before, step.after});
  json.field("changes", step.changes);
  json.key("functions").objects(step.functions, [&](const StepFunction& function) {
    json.field("name", function.name);
    write_change(json, {function.before, function.after});
  });
  if (step.lines.empty()) return;
  json.key("lines").objects(step.lines, [&](const LineChange& line) { write_line_change(json, line); });
}

/// A spreadsheet would run a commit subject that starts like a formula.
std::string text_cell(const std::string& text) {
  const bool starts_like_formula = text.find_first_of("=+-@\t") == 0;
  return csv_field((starts_like_formula ? "'" : "") + printable(text));
}

template <typename Number>
std::string number_cell(const std::optional<Number>& number) {
  return number ? fmt::format(",{}", *number) : ",";
}

}  // namespace

void write_history_fields(JsonWriter& json, const History& history) {
  json.field("title", history.title);
  json.field("event", history.event);
  json.key("points").array([&] {
    for_each_point_oldest_first(history, [&](const BenchmarkHistory& benchmark, const HistoryPoint& point) {
      json.object([&] { write_point(json, history, benchmark, point); });
    });
  });
  json.key("steps").array([&] {
    for (const BenchmarkHistory& benchmark : history.benchmarks) {
      for (const Step& step : benchmark.steps) json.object([&] { write_step(json, benchmark, step); });
    }
  });
}

std::string history_csv(const History& history) {
  std::vector<std::string> events;
  for_each_point_oldest_first(history, [&](const BenchmarkHistory&, const HistoryPoint& point) {
    for (const std::string& event : point.result.events) {
      if (std::ranges::find(events, event) == events.end()) events.push_back(event);
    }
  });
  std::string text = "revision,label,date,benchmark,status";
  for (const std::string& event : events) text += ',' + text_cell(event);
  text += ",percent,text,data,bss,subject\n";
  for_each_point_oldest_first(history, [&](const BenchmarkHistory& benchmark, const HistoryPoint& point) {
    text += fmt::format("{},{},{},{},{}", text_cell(point.revision), text_cell(point.label), point.date,
                        text_cell(benchmark.name), status_name(point.result.status));
    for (const std::string& event : events) text += number_cell(point.result.total(event));
    text += number_cell(benchmark.percent(point, history.event));
    const auto& size = point.result.size;
    text += size ? fmt::format(",{},{},{}", size->text, size->data, size->bss) : ",,,";
    text += ',' + text_cell(point.subject) + '\n';
  });
  return text;
}

}  // namespace whittle
