#include "report/diff/diff_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/pairing/stable_name.h"
#include "base/text.h"
#include "profile/events.h"

namespace whittle {
namespace {

/// A lambda that has only got another number keeps its name.
bool was_renamed(const FunctionChange& function) {
  const std::string unnumbered = without_lambda_numbers(function.name);
  const bool renumbered = !unnumbered.empty() && unnumbered == without_lambda_numbers(function.old_name);
  return !function.old_name.empty() && !renumbered;
}

Cell name_cell(const FunctionChange& function) {
  if (!was_renamed(function)) return {function.name, Colour::plain, shortened_function};
  return {function_name_text(function), Colour::plain, [&function](std::string_view /*text*/, size_t width) {
            return shortened_renaming(printable(function.name), printable(function.old_name), width);
          }};
}

std::string verdict_text(const ProfileDiff& diff, const Terminal& terminal) {
  std::vector<std::pair<std::string, Change>> totals{{diff.event, diff.total}};
  for (const auto& [event, total] : diff.events) {
    if (event != diff.event && (is_always_counted(event) || total.delta() != 0)) totals.emplace_back(event, total);
  }
  if (diff.code_size) totals.emplace_back("code bytes", *diff.code_size);
  return changed_totals_text(totals, terminal);
}

/// A function that stops sharing its code seems to get cheaper, and the other one to be new.
std::string folding_text(const FunctionChange& function) {
  const bool is_folded = !function.new_folded.empty();
  const std::vector<std::string>& names = is_folded ? function.new_folded : function.old_folded;
  if (names.empty()) return "";
  constexpr size_t widest_name = 40;
  return fmt::format("{} {}{}", is_folded ? "includes" : "no longer includes",
                     shortened_function(printable(names.front()), widest_name),
                     names.size() == 1 ? "" : fmt::format(" and {} more", names.size() - 1));
}

std::string unit_of(const ProfileDiff& diff) { return diff.is_inclusive ? "inclusive " + diff.event : diff.event; }

std::string changed_functions_text(const ProfileDiff& diff, const Terminal& terminal, size_t most_rows) {
  ChangeTable table(unit_of(diff), diff.total.before,
                    {{"function", Align::left, true}, {"", Align::left, true}, {}, {}}, most_rows);
  if (diff.is_inclusive) table.leave_out_rest();
  for (const FunctionChange& function : diff.changed_functions()) {
    const std::string& place = function.file.empty() ? function.object : function.file;
    table.add_row(function.cost, {name_cell(function),
                                  {place, Colour::cyan, shortened_path},
                                  call_change_text(function),
                                  folding_text(function)});
  }
  return std::move(table).render(terminal);
}

std::string changed_lines_text(const ProfileDiff& diff, const Terminal& terminal, size_t most_rows) {
  ChangeTable table(unit_of(diff), diff.total.before, {{"line", Align::left, true}, {}, {"", Align::left, true}},
                    most_rows);
  if (diff.is_inclusive) table.leave_out_rest();
  for (const LineChange& line : diff.lines) {
    std::string text = line.text.empty() && !line.function.empty() ? "in " + line.function : line.text;
    std::ranges::replace(text, '\t', ' ');
    table.add_row(
        line.cost,
        {{line_place_text(line), Colour::cyan, shortened_path}, {line_edit_text(line), Colour::yellow}, text});
  }
  return std::move(table).render(terminal);
}

std::string changed_regions_text(const ProfileDiff& diff, const Terminal& terminal, size_t most_rows) {
  ChangeTable table(diff.event, diff.total.before, {{"region", Align::left, true}}, most_rows);
  for (const RegionChange& region : diff.regions) table.add_row(region.cost, {region.name});
  return std::move(table).render(terminal);
}

std::string no_change_text(const ProfileDiff& diff) {
  const auto other = std::ranges::find_if(diff.events, [](const EventChange& row) { return row.total.delta() != 0; });
  return fmt::format("\nNo function or line changed its {}{}.\n", printable(diff.event),
                     other == diff.events.end() ? "" : "; try --event " + printable(other->event));
}

std::string per_call_text(Count cost, Count calls) {
  if (cost % calls == 0 || std::abs(cost / calls) >= 10'000) return with_commas(cost / calls);
  return fmt::format("{:.2f}", static_cast<double>(cost) / static_cast<double>(calls));
}

const char* cause_name(CallCause cause) {
  constexpr std::array names{"unknown", "calls", "per-call", "both"};
  return names[static_cast<size_t>(cause)];
}

/// Writes null in place of an empty string or a zero.
void write_or_null(JsonWriter& json, const char* name, const auto& value) {
  if (value == std::remove_cvref_t<decltype(value)>()) {
    json.field(name, nullptr);
  } else {
    json.field(name, value);
  }
}

void write_function(JsonWriter& json, const FunctionChange& function) {
  json.field("name", function.name);
  if (!function.old_name.empty()) json.field("old_name", function.old_name);
  write_or_null(json, "file", function.file);
  write_or_null(json, "object", function.object);
  if (!function.old_folded.empty()) json.field("old_folded", function.old_folded);
  if (!function.new_folded.empty()) json.field("new_folded", function.new_folded);
  write_change(json, function.cost);
  if (!function.calls) return;
  json.key("calls").object([&] { write_change(json, *function.calls); });
  json.field("cause", cause_name(call_cause(function)));
}

}  // namespace

void write_line_change(JsonWriter& json, const LineChange& line) {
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

std::string function_name_text(const FunctionChange& function) {
  return was_renamed(function) ? renaming_text(function.name, function.old_name) : function.name;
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
  std::string text = verdict_text(diff, terminal) + changed_functions_text(diff, terminal, most_rows) +
                     changed_lines_text(diff, terminal, most_rows);
  if (diff.changed_functions().empty() && diff.lines.empty()) text += no_change_text(diff);
  if (most_rows != default_diff_rows) return text + changed_regions_text(diff, terminal, most_rows);

  // By default, regions get what is left of a screen, less a gap, a heading and the row for the rest.
  constexpr ptrdiff_t screen_lines = 24;
  const ptrdiff_t room = screen_lines - std::ranges::count(text, '\n') - 3;
  return room <= 0 ? text : text + changed_regions_text(diff, terminal, std::min<size_t>(room, most_rows));
}

void write_diff_fields(JsonWriter& json, const ProfileDiff& diff) {
  json.field("event", diff.event);
  write_change(json, diff.total);
  if (diff.is_inclusive) json.field("inclusive", true);
  json.field("complete", diff.complete);
  if (diff.repeatable) json.field("repeatable", diff.repeatable);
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
  json.key("lines").objects(diff.lines, [&](const LineChange& row) { write_line_change(json, row); });
  json.key("regions").objects(diff.regions, [&](const RegionChange& region) {
    json.field("name", region.name);
    write_change(json, region.cost);
  });
}

}  // namespace whittle
