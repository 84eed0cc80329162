#include "report/diff/size_report.h"

#include <fmt/core.h>

#include "analysis/diff/size_diff.h"
#include "base/text.h"
#include "report/diff/change_text.h"

namespace whittle {
namespace {

Count total_size(const SizeReport& report) { return report.loaded.text + report.loaded.data + report.loaded.bss; }

std::string grouping_name(const SizeReport& report) {
  return std::string(size_grouping_names[static_cast<size_t>(report.by)]);
}

struct NamedTotal {
  const char* key;
  const char* label;
  Count value;
};

std::vector<NamedTotal> named_totals(const SizeReport& report, bool with_source) {
  std::vector<NamedTotal> totals{{"text", "text", report.loaded.text},
                                 {"data", "data", report.loaded.data},
                                 {"bss", "bss", report.loaded.bss},
                                 {"total", "total", total_size(report)},
                                 {"file_bytes", "file", report.file_bytes}};
  if (with_source) {
    totals.push_back({"source_lines", "source lines", report.source->lines});
    totals.push_back({"source_bytes", "source bytes", report.source->bytes});
  }
  return totals;
}

/// A line for each function that was folded into that of `row`. As in a report, there are four names at most.
void add_folded_rows(TextTable& table, const SizeRow& row, bool shows_all) {
  const size_t shown = shows_all ? row.folded.size() : std::min<size_t>(row.folded.size(), 3);
  const auto add = [&](const Cell& name) { table.add_row({"", {"and", Colour::dim}, "", "", "", name}); };
  for (const std::string& name : std::span(row.folded).first(shown)) add({name, Colour::cyan, shortened_function});
  if (shown < row.folded.size()) add({fmt::format("{} more with this code", row.folded.size() - shown), Colour::dim});
}

std::string change_note(const SizeChange& row) {
  if (!row.folded_into.empty()) {
    constexpr size_t widest_name = 40;
    return fmt::format("{} folded into {}", row.size.after == 0 ? "now" : "was",
                       shortened_function(row.folded_into, widest_name));
  }
  const auto [old_count, new_count] = row.instances;
  return std::max(old_count, new_count) > 1 ? fmt::format("{} -> {} instances", old_count, new_count) : "";
}

std::string size_rows_text(const std::vector<SizeRow>& rows, const std::string& heading, const Terminal& terminal,
                           size_t most_rows) {
  if (rows.empty()) return "";
  constexpr size_t widest_name = 120;
  Count whole = 0;
  for (const SizeRow& row : rows) whole += row.size;
  TextTable table({{"bytes", Align::right},
                   {"", Align::right},
                   {"source lines", Align::right},
                   {"source bytes", Align::right},
                   {"instances", Align::right},
                   {heading, Align::left, true, widest_name},
                   {"", Align::left, true}});
  const size_t shown = most_rows == 0 || rows.size() <= most_rows + 1 ? rows.size() : most_rows;
  Count rest = whole;
  for (const SizeRow& row : std::span(rows).first(shown)) {
    table.add_row({with_commas(row.size),
                   share_text(row.size, whole),
                   row.source ? with_commas(row.source->lines) : "",
                   row.source ? with_commas(row.source->bytes) : "",
                   row.instances == 0 ? "" : with_commas(row.instances),
                   {row.name, Colour::plain, shortened_function},
                   {row.file, Colour::cyan}});
    add_folded_rows(table, row, most_rows == 0);
    rest -= row.size;
  }
  if (shown < rows.size()) {
    table.add_row({with_commas(rest),
                   share_text(rest, whole),
                   "",
                   "",
                   "",
                   {fmt::format("({} more)", with_commas(static_cast<Count>(rows.size() - shown))), Colour::dim}});
  }
  return '\n' + table.render(terminal);
}

void write_size_rows(JsonWriter& json, const std::vector<SizeRow>& rows) {
  json.objects(rows, [&](const SizeRow& row) {
    json.field("name", row.name);
    if (!row.file.empty()) json.field("file", row.file);
    json.field("size", row.size);
    if (row.instances != 0) json.field("instances", row.instances);
    if (!row.folded.empty()) {
      json.key("aliases").objects(row.folded, [&](const std::string& name) {
        json.field("name", name);
        json.field("kind", "folded");
      });
    }
    if (!row.source) return;
    json.field("source_lines", row.source->lines);
    json.field("source_bytes", row.source->bytes);
  });
}

void write_size_totals(JsonWriter& json, const SizeReport& report) {
  for (const NamedTotal& total : named_totals(report, report.source.has_value())) json.field(total.key, total.value);
}

}  // namespace

std::string size_text(const SizeReport& report, const Terminal& terminal, size_t most_rows) {
  TextTable totals({{}, {"", Align::right}});
  for (const NamedTotal& total : named_totals(report, report.source.has_value())) {
    totals.add_row({total.label, with_commas(total.value)});
  }
  const std::string text =
      totals.render(terminal) + size_rows_text(report.rows, grouping_name(report), terminal, most_rows);
  return report.by != SizeBy::section
             ? text
             : text + size_rows_text(report.unloaded, "in the file only", terminal, most_rows / 4);
}

std::string size_diff_text(const SizeReport& before, const SizeReport& after, const Terminal& terminal,
                           size_t most_rows) {
  const std::vector<NamedTotal> old_totals = named_totals(before, before.source && after.source);
  std::vector<std::pair<std::string, Change>> totals;
  for (const NamedTotal& total : named_totals(after, before.source && after.source)) {
    totals.emplace_back(total.label, Change{old_totals[totals.size()].value, total.value});
  }
  ChangeTable table("bytes", total_size(before),
                    {{grouping_name(after), Align::left, true}, {"", Align::left, true}, {}}, most_rows);
  for (const SizeChange& row : diff_sizes(before, after)) {
    table.add_row(
        row.size,
        {{row.name, Colour::plain, shortened_function}, {row.file, Colour::cyan, shortened_path}, change_note(row)});
  }
  return changed_totals_text(totals, terminal) + std::move(table).render(terminal);
}

void write_size_fields(JsonWriter& json, const SizeReport& report) {
  write_size_totals(json, report);
  json.field("by", grouping_name(report));
  write_size_rows(json.key("rows"), report.rows);
  write_size_rows(json.key("unloaded"), report.unloaded);
}

void write_size_diff_fields(JsonWriter& json, const SizeReport& before, const SizeReport& after) {
  write_size_totals(json, after);
  json.key("old").object([&] { write_size_totals(json, before); });
  json.key("new").object([&] { write_size_totals(json, after); });
  json.field("delta", total_size(after) - total_size(before));
  json.field("by", grouping_name(after));
  json.key("rows").objects(diff_sizes(before, after), [&](const SizeChange& row) {
    json.field("name", row.name);
    if (!row.file.empty()) json.field("file", row.file);
    json.field("size", row.size.after);
    write_change(json, row.size);
    if (!row.folded_into.empty()) json.field("folded_into", row.folded_into);
    if (row.instances != Change()) json.key("instances").object([&] { write_change(json, row.instances); });
  });
}

}  // namespace whittle
