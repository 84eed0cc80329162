#include "report/profile/annotation_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/profile/branch_report.h"

namespace whittle {
namespace {

/// Lines that start with counts. It writes as it goes, since one file can have a quarter of a million.
class CountedLines {
 public:
  /// With a `runs_width` of 0 there is no column for the times that a line ran.
  CountedLines(const Profile& profile, const AnnotationStyle& style, size_t runs_width = 0)
      : style_(style), totals_(profile.totals()), runs_width_(runs_width) {
    constexpr size_t plain_width = std::string_view("999,999,999,999").size();
    for (const size_t event : style.events) {
      const std::string name = printable(profile.events[event]);
      widths_.push_back(std::max(name.size(), style.plain ? plain_width : with_commas(totals_[event]).size()));
      text_ += style.terminal.paint(Colour::bold, fmt::format("{:>{}}  ", name, widths_.back()));
    }
    if (runs_width_ != 0) text_ += paint(Colour::bold, fmt::format("{:>{}}", "runs", share_width + 2 + runs_width_));
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
    add(totals_, "total");
  }

  /// `costs` is empty for a line that did not run; `rest` is printable.
  void add(std::span<const Count> costs, std::string_view rest, std::optional<Count> runs = {}) {
    const size_t first = style_.events.front();
    const bool hot = !costs.empty() && costs[first] > totals_[first] / 100;
    for (size_t column = 0; column < widths_.size(); ++column) {
      const std::string count = costs.empty() ? "" : with_commas(costs[style_.events[column]]);
      text_.append(widths_[column] - std::min(widths_[column], count.size()), ' ');
      text_.append(style_.terminal.paint(hot && column == 0 ? Colour::red : Colour::plain, count)).append("  ");
    }
    if (!style_.plain)
      text_ += fmt::format("{:>{}}  ", costs.empty() ? "" : share_text(costs[first], totals_[first]), share_width);
    if (runs_width_ != 0) {
      const std::string times = !runs ? "" : *runs == 0 ? "never" : with_commas(*runs);
      text_ += paint(runs == 0 ? Colour::yellow : Colour::dim, fmt::format("{:>{}}", times, runs_width_)) + "  ";
    }
    text_ += rest;
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
  }

  void add_heading(std::span<const Count> costs, std::string_view title, std::string_view note) {
    text_ += '\n';
    add(costs, paint(Colour::bold, "== " + printable(title)) +
                   (note.empty() ? "" : "  " + paint(Colour::dim, printable(note))));
  }

  /// The costliest few and the sum of the rest, unless that is next to nothing beside the line's own cost.
  void add_callees(std::span<const LineCallee> callees, std::span<const Count> own, size_t indent) {
    constexpr size_t most_callees = 3;
    const size_t widest_name =
        style_.terminal.columns == 0 ? 60 : std::clamp<size_t>(style_.terminal.columns / 3, 20, 60);
    const size_t event = style_.events.front();
    Costs rest(totals_.size());
    for (const LineCallee& callee : callees) add_costs(rest, callee.cost);
    const Count negligible = ((own.empty() ? 0 : own[event]) + rest[event]) / 50;
    for (size_t shown = 0; shown < callees.size(); ++shown) {
      const LineCallee& callee = callees[shown];
      if (rest[event] <= negligible && !callee.is_recursive) continue;
      if (shown >= most_callees && !callee.is_recursive) {
        return add(rest, paint(Colour::dim, fmt::format("{:{}}=> {} more", "", indent, callees.size() - shown)));
      }
      std::ranges::transform(rest, callee.cost, rest.begin(), std::minus());
      const std::string how = callee.calls == 0
                                  ? "inlined"
                                  : fmt::format("{} {}call{}", with_commas(callee.calls),
                                                callee.is_recursive ? "recursive " : "", callee.calls == 1 ? "" : "s");
      const std::string name = shortened_function(printable(callee.name), widest_name);
      add(callee.cost, paint(Colour::dim, fmt::format("{:{}}=> {} ({})", "", indent, name, how)));
    }
  }

  void add_gap() { add({}, paint(Colour::dim, "...")); }

  [[nodiscard]] std::string paint(Colour colour, std::string_view text) const {
    return style_.terminal.paint(colour, text);
  }
  std::string take() { return std::move(text_); }

 private:
  static constexpr size_t share_width = 6;

  const AnnotationStyle& style_;
  Costs totals_;
  size_t runs_width_;
  std::vector<size_t> widths_;
  std::string text_;
};

/// Tabs become spaces, since the counts before the text would move the tab stops.
std::string source_text(std::string_view line) {
  constexpr size_t tab_width = 8;
  std::string text = printable(line);
  if (text.find('\t') == std::string::npos) return text;
  std::string expanded;
  for (const char character : text) {
    if (character == '\t') {
      expanded.append(tab_width - (expanded.size() % tab_width), ' ');
    } else {
      expanded += character;
    }
  }
  return expanded;
}

template <typename Item>
std::vector<const Item*> in_order(const std::vector<Item>& items, bool by_name, const auto& name) {
  std::vector<const Item*> ordered;
  ordered.reserve(items.size());
  for (const Item& item : items) ordered.push_back(&item);
  if (by_name) std::ranges::stable_sort(ordered, {}, [&](const Item* item) { return std::string_view(name(*item)); });
  return ordered;
}

void add_originals(CountedLines& lines, const AnnotatedFile& file, bool plain) {
  if (file.originals.empty()) return;
  const size_t limit = plain ? file.originals.size() : 12;
  Costs rest(file.total.size());
  size_t rank = 0;
  for (const OriginalFile* original : in_order(file.originals, plain, [](const auto& part) { return part.name; })) {
    ++rank;
    if (rank > limit) {
      add_costs(rest, original->costs);
    } else {
      lines.add(original->costs,
                original->name.empty() ? "   outside the marked files" : "   from " + printable(original->name));
    }
  }
  if (rank > limit) lines.add(rest, fmt::format("   from {} more", rank - limit));
  lines.add({}, "");
}

/// For the line's busiest loop.
std::string loop_remark(const LineDetail& detail) {
  const auto busiest = std::ranges::max_element(detail.branches, {}, &BranchCounts::loop_trips);
  const bool has_loop = busiest != detail.branches.end() && busiest->loop_entries != 0;
  return has_loop ? fmt::format("  [{} trips a loop]", trips_text(*busiest)) : "";
}

size_t widest_runs(const Annotation& annotation) {
  std::optional<Count> most;
  for (const AnnotatedFile& file : annotation.files) {
    for (const uint32_t line : file.shown_lines()) most = std::max(most, file.detail_of(line).runs);
  }
  return most ? std::max(with_commas(*most).size(), std::string_view("never").size()) : 0;
}

void write_line_detail(JsonWriter& json, const Profile& profile, const LineDetail& detail) {
  if (detail.runs) json.field("runs", *detail.runs);
  if (!detail.branches.empty()) {
    json.key("branches").objects(detail.branches, [&](const BranchCounts& branch) {
      write_branch_counts(json, branch);
    });
  }
  if (detail.callees.empty()) return;
  json.key("callees").objects(detail.callees, [&](const LineCallee& callee) {
    json.field("name", callee.name);
    json.field("calls", callee.calls);
    json.field("recursive", callee.is_recursive);
    json.key("inclusive").costs(profile.events, callee.cost);
  });
}

void add_file(CountedLines& lines, const AnnotatedFile& file, bool plain) {
  const std::string_view staleness = file.stale ? "(changed after the build)" : "";
  lines.add_heading(file.total, file.path, file.text.size() == 0 ? "(no source)" : staleness);
  if (plain && file.text.size() == 0) return;
  add_originals(lines, file, plain);
  const std::vector<uint32_t> shown = file.shown_lines();
  const size_t number_width = shown.empty() ? 0 : std::to_string(shown.back()).size();
  for (size_t at = 0; at < shown.size(); ++at) {
    const uint32_t line = shown[at];
    if (at > 0 && shown[at - 1] + 1 != line && file.text.has(line)) lines.add_gap();
    const std::string number = plain ? "" : lines.paint(Colour::cyan, fmt::format("{:>{}}", line, number_width)) + "  ";
    const std::string text = file.text.has(line) || !plain ? source_text(file.text[line]) : "(past the end)";
    if (plain) {
      lines.add(file.costs_of(line), text);
      continue;
    }
    const LineDetail& detail = file.detail_of(line);
    lines.add(file.costs_of(line), number + text + lines.paint(Colour::green, loop_remark(detail)), detail.runs);
    lines.add_callees(detail.callees, file.costs_of(line),
                      number_width + 4 + std::min(text.find_first_not_of(' '), text.size()));
  }
  if (file.shown_without_line) {
    for (const auto& [function, costs] : *file.shown_without_line) {
      lines.add(costs, fmt::format("(no line information, in {})", printable(function)));
    }
  } else if (!file.costs_of(0).empty()) {
    lines.add(file.costs_of(0), "(no line information)");
  }
}

void add_symbol(CountedLines& lines, const Profile& profile, const ListedSymbol& symbol, bool plain) {
  const Function& function = profile.functions[symbol.function];
  lines.add_heading(symbol.total, function.name,
                    function.object == no_index ? "" : object_name(profile.objects[function.object]));
  const ListedInstruction* last = nullptr;
  for (const ListedInstruction& instruction : symbol.instructions) {
    if (instruction.after_gap) lines.add_gap();
    if (instruction.line != 0 &&
        (last == nullptr || last->line != instruction.line || last->file != instruction.file)) {
      const std::string place = plain ? instruction.file : fmt::format("{}:{}", instruction.file, instruction.line);
      lines.add({}, lines.paint(Colour::cyan, printable(place)) + "  " + source_text(instruction.source));
    }
    last = &instruction;
    const std::string address = plain ? "" : fmt::format("{:x}  ", value(profile.sites[instruction.site].address));
    std::string text = "    " + lines.paint(Colour::dim, address) + instruction.text;
    if (instruction.target != no_index)
      text += fmt::format(" <{}>", printable(profile.functions[instruction.target].name));
    if (const auto branch = plain ? std::nullopt : branch_at(profile, instruction.site)) {
      text += lines.paint(Colour::green, fmt::format("  [{}]", branch_words(*branch)));
    }
    lines.add(profile.site_costs[instruction.site], text);
  }
}

void write_totals(JsonWriter& json, const Profile& profile) {
  json.field("complete", profile.complete);
  if (profile.repeatable) json.field("repeatable", profile.repeatable);
  json.field("events", profile.events);
  json.key("totals").costs(profile.events, profile.totals());
}

}  // namespace

std::string annotation_text(const Profile& profile, const Annotation& annotation, const AnnotationStyle& style) {
  CountedLines lines(profile, style, style.plain ? 0 : widest_runs(annotation));
  if (!std::ranges::all_of(annotation.without_file, std::logical_not())) {
    lines.add(annotation.without_file, "with no line information");
  }
  const auto path = [](const AnnotatedFile& file) -> std::string_view { return file.path; };
  for (const AnnotatedFile* file : in_order(annotation.files, style.plain, path)) add_file(lines, *file, style.plain);
  return lines.take();
}

std::string listing_text(const Profile& profile, const std::vector<ListedSymbol>& symbols,
                         const AnnotationStyle& style) {
  CountedLines lines(profile, style);
  const auto name = [&](const ListedSymbol& symbol) -> std::string_view {
    return profile.functions[symbol.function].name;
  };
  for (const ListedSymbol* symbol : in_order(symbols, style.plain, name))
    add_symbol(lines, profile, *symbol, style.plain);
  return lines.take();
}

void write_annotation_fields(JsonWriter& json, const Profile& profile, const Annotation& annotation) {
  write_totals(json, profile);
  const Costs none(profile.events.size());
  const auto write_costs = [&](const char* key, std::span<const Count> costs) {
    json.key(key).costs(profile.events, costs.empty() ? none : costs);
  };
  write_costs("without_file", annotation.without_file);
  json.key("files").objects(annotation.files, [&](const AnnotatedFile& file) {
    json.field("file", file.path);
    json.field("path", file.full_path);
    json.field("stale", file.stale);
    write_costs("self", file.total);
    if (file.shown_without_line) {
      Costs sum = none;
      for (const LinelessCost& part : *file.shown_without_line) add_costs(sum, part.costs);
      write_costs("without_line", sum);
    } else {
      write_costs("without_line", file.costs_of(0));
    }
    json.key("originals").objects(file.originals, [&](const OriginalFile& original) {
      json.field("name", original.name);
      write_costs("self", original.costs);
    });
    json.key("lines").objects(file.shown_lines(), [&](uint32_t line) {
      json.field("line", line);
      json.field("text", file.text[line]);
      write_costs("self", file.costs_of(line));
      write_line_detail(json, profile, file.detail_of(line));
    });
  });
}

void write_listing_fields(JsonWriter& json, const Profile& profile, const std::vector<ListedSymbol>& symbols) {
  write_totals(json, profile);
  json.key("symbols").objects(symbols, [&](const ListedSymbol& symbol) {
    const Function& function = profile.functions[symbol.function];
    json.field("name", function.name);
    if (function.object != no_index) json.field("object", object_name(profile.objects[function.object]));
    json.key("self").costs(profile.events, symbol.total);
    json.key("instructions").objects(symbol.instructions, [&](const ListedInstruction& instruction) {
      json.field("address", fmt::format("{:#x}", value(profile.sites[instruction.site].address)));
      json.field("text", instruction.text);
      if (instruction.target != no_index) json.field("target", profile.functions[instruction.target].name);
      if (instruction.line != 0) {
        json.field("file", instruction.file);
        json.field("line", instruction.line);
      }
      json.key("self").costs(profile.events, profile.site_costs[instruction.site]);
      if (const auto branch = branch_at(profile, instruction.site)) write_branch_counts(json, *branch);
    });
  });
}

}  // namespace whittle
