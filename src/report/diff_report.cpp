#include "report/diff_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/text_table.h"

namespace whittle {
namespace {

/// Template names and generated lines run to thousands of characters; JSON has them whole.
constexpr size_t widest_text = 120;

Cell delta_cell(Count delta) {
  return {delta_text(delta), delta == 0 ? Colour::plain : delta > 0 ? Colour::red : Colour::green};
}

std::string verdict_table(const ProfileDiff& diff, const Terminal& terminal) {
  TextTable table({{}, {"", Align::right}, {"", Align::right}, {"", Align::right}, {}, {"", Align::right}});
  const auto add_row = [&](const std::string& name, const Change& change) {
    table.add_row({{name, name == diff.event ? Colour::bold : Colour::plain},
                   change.delta() == 0 ? Cell("no change") : delta_cell(change.delta()),
                   percent_change_text(change.delta(), change.before),
                   with_commas(change.before),
                   {"->", Colour::dim},
                   with_commas(change.after)});
  };
  add_row(diff.event, diff.total);
  for (const auto& [event, total] : diff.events) {
    const bool always_shown = event == "Ir" || event == "Rep" || event == "Sys";
    if (event != diff.event && (always_shown || total.delta() != 0)) add_row(event, total);
  }
  if (diff.code_size) add_row("Code bytes", *diff.code_size);
  return table.render(terminal);
}

/// Rows that start with their change, and one for the rest, so that the first column adds up to the total.
template <typename Row>
std::string change_table(std::span<const Row> rows, const ProfileDiff& diff, const std::vector<Column>& columns,
                         const auto& describe, const Terminal& terminal, size_t most_rows) {
  if (rows.empty()) return "";
  std::vector<Column> all{
      {diff.event, Align::right}, {"Of total", Align::right}, {"Old", Align::right}, {"New", Align::right}};
  all.insert(all.end(), columns.begin(), columns.end());
  TextTable table(std::move(all));
  const auto add_row = [&](const Change& cost, const std::vector<Cell>& description) {
    std::vector<Cell> cells{delta_cell(cost.delta()), percent_change_text(cost.delta(), diff.total.before),
                            with_commas(cost.before), with_commas(cost.after)};
    for (const Cell& cell : description) cells.emplace_back(shortened(printable(cell.text), widest_text), cell.colour);
    table.add_row(std::move(cells));
  };
  const size_t shown = most_rows == 0 || rows.size() <= most_rows + 1 ? rows.size() : most_rows;
  for (const Row& row : rows.first(shown)) add_row(row.cost, describe(row));
  if (shown < rows.size()) {
    Change rest;
    for (const Row& row : rows.subspan(shown)) rest = {rest.before + row.cost.before, rest.after + row.cost.after};
    add_row(rest, {{fmt::format("({} more)", with_commas(static_cast<Count>(rows.size() - shown))), Colour::dim}});
  }
  return '\n' + table.render(terminal);
}

std::string per_call_text(Count cost, Count calls) {
  if (cost % calls == 0 || std::abs(cost / calls) >= 10'000) return with_commas(cost / calls);
  return fmt::format("{:.2f}", static_cast<double>(cost) / static_cast<double>(calls));
}

const char* cause_name(CallCause cause) {
  constexpr std::array names{"unknown", "calls", "per-call", "both"};
  return names[static_cast<size_t>(cause)];
}

void write_change(JsonWriter& json, const Change& change) {
  json.field("old", change.before);
  json.field("new", change.after);
  json.field("delta", change.delta());
}

void write_or_null(JsonWriter& json, const char* name, const auto& value) {
  value == std::remove_cvref_t<decltype(value)>() ? json.field(name, nullptr) : json.field(name, value);
}

void write_function(JsonWriter& json, const FunctionChange& function) {
  json.field("name", function.name);
  write_or_null(json, "file", function.file);
  write_or_null(json, "object", function.object);
  write_change(json, function.cost);
  if (!function.calls) return;
  json.key("calls").object([&] { write_change(json, *function.calls); });
  json.field("cause", cause_name(call_cause(function)));
}

void write_line(JsonWriter& json, const LineChange& line) {
  const bool has_line = line.old_line != 0 || line.new_line != 0;
  json.field("file", has_line ? line.file : "???");
  if (!line.old_file.empty()) json.field("old_file", line.old_file);
  write_or_null(json, "function", line.function);
  write_or_null(json, "old_line", line.old_line);
  write_or_null(json, "new_line", line.new_line);
  json.field("text", has_line ? line.text : line_place_text(line));
  if (!line.old_text.empty()) json.field("old_text", line.old_text);
  write_change(json, line.cost);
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

std::string line_place_text(const LineChange& line) {
  if (line.old_line == 0 && line.new_line == 0) return "(no line information)";
  return fmt::format("{}:{}", line.file, line.new_line != 0 ? line.new_line : line.old_line);
}

std::string line_edit_text(const LineChange& line) {
  if (!line.aligned) return "";
  if (line.old_line == 0) return "added";
  if (line.new_line == 0) return "removed";
  return line.old_text.empty() ? "" : "edited";
}

std::string call_change_text(const FunctionChange& function) {
  if (!function.calls) return "";
  const Change& calls = *function.calls;
  const CallCause cause = call_cause(function);
  std::string text;
  if (calls.delta() != 0 && cause != CallCause::cost_per_call) {
    const char* how = calls.delta() > 0 ? "called more often" : "called less often";
    text = fmt::format("{} ({} -> {})", function.inlined ? "partly inlined; calls" : how, with_commas(calls.before),
                       with_commas(calls.after));
  }
  if (cause == CallCause::cost_per_call || cause == CallCause::both) {
    const Change& cost = function.cost;
    const bool more =
        static_cast<long double>(cost.after) / calls.after > static_cast<long double>(cost.before) / calls.before;
    text += fmt::format("{}costs {} per call ({} -> {})", text.empty() ? "" : ", ", more ? "more" : "less",
                        per_call_text(cost.before, calls.before), per_call_text(cost.after, calls.after));
  }
  return text;
}

std::string diff_text(const ProfileDiff& diff, const Terminal& terminal, size_t most_rows) {
  const auto describe_function = [](const FunctionChange& function) -> std::vector<Cell> {
    return {function.name,
            {function.file.empty() ? function.object : function.file, Colour::cyan},
            call_change_text(function)};
  };
  const auto describe_line = [](const LineChange& line) -> std::vector<Cell> {
    std::string text = line.text.empty() ? line.function : line.text;
    std::ranges::replace(text, '\t', ' ');
    return {{line_place_text(line), Colour::cyan}, {line_edit_text(line), Colour::yellow}, std::move(text)};
  };
  std::string text = verdict_table(diff, terminal);
  text += change_table(diff.changed_functions(), diff, {{"Function", Align::left, true}, {"", Align::left, true}, {}},
                       describe_function, terminal, most_rows);
  text += change_table(std::span(diff.lines), diff, {{"Line", Align::left, true}, {}, {"", Align::left, true}},
                       describe_line, terminal, most_rows);
  if (diff.changed_functions().empty() && diff.lines.empty()) {
    text += fmt::format("\nNo function or line changed its {}.\n", printable(diff.event));
  }
  return text;
}

void write_diff_fields(JsonWriter& json, const ProfileDiff& diff) {
  json.field("event", diff.event);
  write_change(json, diff.total);
  json.field("complete", diff.complete);
  json.key("totals").object([&] {
    for (const EventChange& event : diff.events) json.key(event.event).object([&] { write_change(json, event.total); });
  });
  if (diff.code_size) json.key("code_size").object([&] { write_change(json, *diff.code_size); });
  json.field("comparable", diff.mismatches.empty());
  json.key("mismatches").objects(diff.mismatches, [&](const Mismatch& mismatch) {
    json.field("aspect", mismatch.aspect);
    json.field("detail", mismatch.detail);
  });
  json.key("functions").objects(diff.changed_functions(), [&](const FunctionChange& row) {
    write_function(json, row);
  });
  json.key("files").objects(diff.changed_files(), [&](const FileChange& file) {
    json.field("name", file.path.empty() ? "???" : file.path);
    if (!file.old_path.empty()) json.field("old_name", file.old_path);
    write_change(json, file.cost);
  });
  json.key("lines").objects(diff.lines, [&](const LineChange& row) { write_line(json, row); });
}

}  // namespace whittle
