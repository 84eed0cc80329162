#include "report/profile/profile_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "analysis/rollup/cases.h"
#include "analysis/rollup/derived_events.h"
#include "analysis/rollup/miss_rates.h"
#include "base/text.h"
#include "output/text_table.h"
#include "profile/events.h"

namespace whittle {
namespace {

std::string_view event_label(std::string_view event) {
  if (event == peak_name) return "bytes allocated at once";
  if (event == estimate_name) return "an estimate of time, in instructions";
  const EventRow* const row = find_event_row(event);
  return row == nullptr || is_shown_as_miss_rate(event) ? "" : row->label;
}

std::string miss_rates_text(std::span<const MissRate> rates, const Terminal& terminal) {
  TextTable table({{"references", Align::right}, {"misses", Align::right}, {"rate", Align::right}, {"simulated"}});
  for (const auto& [name, description, references, misses] : rates) {
    const double rate = references == 0 ? 0 : 100.0 * static_cast<double>(misses) / static_cast<double>(references);
    table.add_row({with_commas(references), with_commas(misses), fmt::format("{:.2f}%", rate),
                   name.size() == 2 ? fmt::format("{} ({})", description, name) : std::string(description)});
  }
  return table.render(terminal, 2);
}

/// Where code is, for a reader: its file, or failing that its object.
std::string whereabouts(const Profile& profile, Index file, Index object) {
  if (file != no_index) return std::string(shown_path(profile, profile.files[file].path));
  return object == no_index ? "" : std::string(object_name(profile.objects[object]));
}

std::string_view second_heading(GroupBy by) {
  constexpr std::array<std::string_view, group_names.size()> headings{
      "in", "in", "object", "function", "path", "command", "process", "", "", ""};
  return headings.at(static_cast<size_t>(by));
}

/// How to shorten each of the two `row_labels`.
std::pair<Cell::Shorten, Cell::Shorten> label_shorteners(GroupBy by) {
  if (by == GroupBy::function || by == GroupBy::symbol) return {shortened_function, shortened_path};
  if (by == GroupBy::line) return {shortened_path, shortened_function};
  if (by == GroupBy::file || by == GroupBy::object) return {shortened_path, shortened_path};
  return {shortened, shortened};
}

std::string runs_text(const RollupRow& row) {
  return row.runs.value_or(0) != 0 ? (row.runs_are_inferred ? "~" : "") + with_commas(*row.runs) : "";
}

/// A row for each function that was folded into that of `row`, with its name under the name of that one.
void add_folded_rows(TextTable& table, const Profile& profile, const Rollup& rollup, const RollupRow& row,
                     size_t limit) {
  size_t count = 0;
  for (const Alias* alias : rollup.aliases_of(row)) {
    if (alias->is_indirect) continue;
    ++count;
    if (count > limit) continue;
    const Cell name{alias->name, Colour::cyan, shortened_function};
    const Cell place{whereabouts(profile, alias->file, row.object), Colour::dim, shortened_path};
    table.add_row({"", {"and", Colour::dim}, "", "", "", "", "", name, place});
  }
  if (count <= limit) return;
  const Cell rest{fmt::format("{} more with this code", count - limit), Colour::dim};
  table.add_row({"", {"and", Colour::dim}, "", "", "", "", "", rest});
}

}  // namespace

std::string_view shown_path(const Profile& profile, std::string_view path) {
  const size_t size = profile.directory.size();
  const bool below = size > 1 && path.starts_with(profile.directory) && path.substr(size).starts_with('/');
  return below ? path.substr(size + 1) : path;
}

std::pair<std::string, std::string> row_labels(const Profile& profile, GroupBy by, const RollupRow& row) {
  const std::string name(row.name);
  const std::string place = whereabouts(profile, row.file, row.object);
  if (by == GroupBy::line) return {row.file == no_index ? place : fmt::format("{}:{}", place, row.line), name};
  if (by == GroupBy::file) return {row.file == no_index ? name : place, whereabouts(profile, no_index, row.object)};
  if (by == GroupBy::object && row.object != no_index) {
    return {name, std::string(shown_path(profile, profile.objects[row.object].path))};
  }
  if (row.process == no_index) return {name, place};
  const Process& process = profile.processes[row.process];
  if (row.thread == no_index) return {fmt::format("{} ({})", name, process.pid), process.command};
  return {fmt::format("{} #{}", name, profile.threads[row.thread].number),
          fmt::format("{} ({})", process.name, process.pid)};
}

std::pair<Cell, Cell> frame_cells(const Profile& profile, Index frame) {
  if (frame == no_index) return {"(outside what was counted)", ""};
  const auto& [function, file, line, inlined_into, copy] = profile.frames[frame];
  const RollupRow row{source_name(profile, function), function, file, profile.functions[function].object, line};
  const auto [place, name] = row_labels(profile, GroupBy::line, row);
  return {{place, Colour::cyan, shortened_path}, {name, Colour::dim, shortened_function}};
}

Cell more_cell(size_t rows) { return {fmt::format("{} more", with_commas(static_cast<Count>(rows))), Colour::dim}; }

std::string heading_line(const Profile& profile, const Terminal& terminal) {
  std::string outcome;
  if (profile.signal != 0) {
    outcome = fmt::format("  killed by signal {} ({})", profile.signal, strsignal(profile.signal));
  } else if (profile.exit_status != 0) {
    outcome = fmt::format("  exit status {}", profile.exit_status);
  }
  if (!profile.complete) outcome += "  INCOMPLETE";
  if (profile.command.empty() && outcome.empty()) return "";
  const size_t room = std::max(terminal.columns == 0 ? 200 : terminal.columns, outcome.size() + 20) - outcome.size();
  const std::string command = shortened(printable(shell_quoted(profile.command)), room);
  return terminal.paint(Colour::bold, command) + terminal.paint(Colour::yellow, outcome) + "\n\n";
}

std::string totals_text(const Profile& profile, const Terminal& terminal) {
  const std::vector<std::string> events = events_with_peak(profile);
  const Costs totals = totals_with_peak(profile);
  const std::vector<MissRate> rates = miss_rates(profile, totals);
  TextTable table({{"", Align::right}, {}, {}});
  for (size_t event = 0; event < totals.size(); ++event) {
    const std::string& name = events[event];
    if (!rates.empty() && is_shown_as_miss_rate(name)) continue;
    table.add_row({{with_commas(totals[event]), event == Profile::default_event ? Colour::bold : Colour::plain},
                   name,
                   {std::string(event_label(name)), Colour::dim}});
  }
  std::string text = heading_line(profile, terminal) + table.render(terminal, 2);
  if (const Count iterations = iterations_of(profile); iterations != 1) {
    text += terminal.paint(Colour::dim, fmt::format("  in {} iterations", with_commas(iterations))) + '\n';
  }
  if (rates.empty()) return text;
  const std::string estimate = fmt::format("\n  {} = {}.\n  It ranks code by likely time, and is no measurement.\n",
                                           estimate_name, estimate_formula(profile));
  return text + '\n' + miss_rates_text(rates, terminal) + (profile.find_event(estimate_name) ? estimate : "");
}

std::string rollup_text(const Profile& profile, const Rollup& rollup, size_t limit, const Terminal& terminal) {
  const size_t event = rollup.order_event;
  // A huge `rep movsb` is one instruction, and must not look free.
  const std::optional<size_t> rep_column = profile.find_event("Rep"_event);
  const bool has_rep = rep_column && rollup.events[event] == name_of("Ir"_event);
  const size_t rep = rep_column.value_or(0);
  const bool has_iterations = rollup.by == GroupBy::test_case && is_of_harness(profile);
  TextTable table(
      {{rollup.events[event], Align::right},
       {"share", Align::right},
       {std::string(name_of("Rep"_event)), Align::right},
       {"inclusive", Align::right},
       {"share", Align::right},
       {std::string(calls_heading(rollup.by)), Align::right},
       has_iterations ? Column{"each", Align::right} : expendable(1, rollup.by == GroupBy::line ? "runs" : "entries"),
       {std::string(group_names.at(static_cast<size_t>(rollup.by))), Align::left, true},
       {std::string(second_heading(rollup.by)), Align::left, true}});
  Count total = 0;
  for (const RollupRow& row : rollup.rows) total += rollup.self[row.costs][event];

  Count rest = 0;
  size_t hidden = 0;
  for (size_t rank = 0; rank < rollup.rows.size(); ++rank) {
    const RollupRow& row = rollup.rows[rank];
    const std::span<const Count> self = rollup.self[row.costs];
    const bool heavy_rep = has_rep && self[rep] > std::max<Count>(total / 20, 0);
    if (rank >= limit && !heavy_rep) {
      rest += self[event];
      ++hidden;
      continue;
    }
    const auto [name, place] = row_labels(profile, rollup.by, row);
    const auto [shorten_name, shorten_place] = label_shorteners(rollup.by);
    const Count inclusive = rollup.inclusive ? (*rollup.inclusive)[row.costs][event] : 0;
    table.add_row({with_commas(self[event]),
                   share_text(self[event], total),
                   has_rep && self[rep] != 0 ? with_commas(self[rep]) : "",
                   rollup.inclusive ? (row.inclusive_at_least ? ">=" : "") + with_commas(inclusive) : "",
                   rollup.inclusive ? share_text(inclusive, total) : "",
                   row.calls.value_or(0) != 0 ? with_commas(*row.calls) : "",
                   has_iterations ? with_commas(for_iterations(self[event], row.calls.value_or(1))) : runs_text(row),
                   {name, Colour::cyan, shorten_name},
                   {place, Colour::dim, shorten_place}});
    constexpr size_t folded_rows = 3;
    add_folded_rows(table, profile, rollup, row, limit == SIZE_MAX ? limit : folded_rows);
  }
  if (hidden != 0) {
    const Cell label = more_cell(hidden);
    table.add_row(
        {{with_commas(rest), Colour::dim}, {share_text(rest, total), Colour::dim}, "", "", "", "", "", label});
  }
  return table.render(terminal, 2);
}

std::string callers_text(const Profile& profile, const Rollup& rollup, std::span<const CallersAndCallees> functions,
                         const Terminal& terminal) {
  const size_t event = rollup.order_event;
  std::string text;
  for (const auto& [row, callers, callees, calls_in, calls_out] : functions) {
    const Count inclusive = (*rollup.inclusive)[row.costs][event];
    text += fmt::format("\n{}  {}\n", terminal.paint(Colour::bold, printable(row.name)),
                        terminal.paint(Colour::dim, printable(whereabouts(profile, row.file, row.object))));
    text += fmt::format("  {} {} in itself, {}{} with all that it calls; {} call{}\n",
                        with_commas(rollup.self[row.costs][event]), printable(rollup.events[event]),
                        row.inclusive_at_least ? "at least " : "", with_commas(inclusive), with_commas(*row.calls),
                        *row.calls == 1 ? "" : "s");
    for (const Alias* alias : rollup.aliases_of(row)) {
      text += fmt::format("  {} {}.\n", alias->is_indirect ? "Chosen at load time for" : "Includes the calls of",
                          printable(alias->name));
    }
    if (row.runs > row.calls)
      text += fmt::format("  Entries, with those of its inlined copies: about {}.\n", with_commas(*row.runs));
    if (row.inclusive_at_least && calls_out.empty())
      text += "  Calls from its inlined copies are listed under the functions that hold them.\n";
    const auto add_edges = [&](const char* heading, const std::vector<CallEdge>& edges, Index CallEdge::* other) {
      TextTable table({{"inclusive", Align::right},
                       {"share", Align::right},
                       {"calls", Align::right},
                       {heading, Align::left, true},
                       {"in", Align::left, true}});
      for (const CallEdge& edge : edges) {
        const Function& function = profile.functions[edge.*other];
        table.add_row({with_commas(edge.inclusive[event]),
                       share_text(edge.inclusive[event], inclusive),
                       with_commas(edge.calls),
                       {std::string(edge_name(profile, rollup, edge.*other)), Colour::cyan, shortened_function},
                       {whereabouts(profile, function.file, function.object), Colour::dim, shortened_path}});
      }
      if (!edges.empty()) text += '\n' + table.render(terminal, 2);
    };
    const auto add_lines = [&](const char* heading, const std::vector<LineCalls>& lines, bool names_callee) {
      TextTable table({{"inclusive", Align::right},
                       {"share", Align::right},
                       {"calls", Align::right},
                       {heading, Align::left, true},
                       {"at", Align::left, true}});
      for (const LineCalls& line : lines) {
        const Index other = names_callee ? line.callee : profile.frames[line.frame].function;
        table.add_row({with_commas(line.inclusive[event]),
                       share_text(line.inclusive[event], inclusive),
                       with_commas(line.calls),
                       {std::string(edge_name(profile, rollup, other)), Colour::cyan, shortened_function},
                       {frame_cells(profile, line.frame).first.text, Colour::dim, shortened_path}});
      }
      text += '\n' + table.render(terminal, 2);
    };
    calls_in.empty() ? add_edges("caller", callers, &CallEdge::caller) : add_lines("caller", calls_in, false);
    calls_out.empty() ? add_edges("callee", callees, &CallEdge::callee) : add_lines("callee", calls_out, true);
  }
  return text;
}

}  // namespace whittle
