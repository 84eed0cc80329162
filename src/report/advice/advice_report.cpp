#include "report/advice/advice_report.h"

#include <fmt/core.h>

#include <utility>

#include "analysis/advice/words.h"
#include "analysis/rollup/rollup.h"
#include "output/units.h"
#include "report/profile/profile_json.h"
#include "report/profile/profile_text.h"
#include "report/profile/quickfix.h"

namespace whittle {
namespace {

constexpr size_t widest_paragraph = 100;

std::string paragraph(std::string_view text, size_t indent, Colour colour, const Terminal& terminal) {
  const size_t width = terminal.columns == 0 ? widest_paragraph : std::min(terminal.columns, widest_paragraph);
  std::string result;
  std::string line;
  const auto end_line = [&] {
    result += std::string(indent, ' ') + terminal.paint(colour, std::exchange(line, "")) + '\n';
  };
  for (const std::string& word : pieces(printable(text), ' ')) {
    if (!line.empty() && indent + display_width(line) + 1 + display_width(word) > width) end_line();
    if (!line.empty()) line += ' ';
    line += word;
  }
  end_line();
  return result;
}

std::string saving_text(const Finding& finding, Count total) {
  return fmt::format("up to {}{} ({})", finding.is_estimate ? "~" : "", with_commas(finding.at_most),
                     format_share(static_cast<double>(finding.at_most) / static_cast<double>(total)));
}

std::string heading_of(const Profile& profile, const Finding& finding, Count total, const Terminal& terminal) {
  const auto& [function, file, line] = finding.place;
  const RollupRow row{source_name(profile, function), function, file, profile.functions[function].object, line};
  const auto [place, name] = row_labels(profile, GroupBy::line, row);
  TextTable table({{}, {"", Align::left, true}, {"", Align::left, true, 60}, {.expendable = 1}});
  table.add_row({{saving_text(finding, total), Colour::bold},
                 {place, Colour::cyan, shortened_path},
                 {name, Colour::plain, shortened_function},
                 {std::string(finding.kind), Colour::dim}});
  return table.render(terminal, 2);
}

}  // namespace

std::string advice_text(const Profile& profile, const Advice& advice, size_t limit, const Terminal& terminal) {
  const std::vector<Finding>& findings = advice.findings;
  const size_t shown = std::min(limit, findings.size());
  std::string text = heading_line(profile, terminal);
  for (const Finding& finding : std::span(findings).first(shown)) {
    text += heading_of(profile, finding, advice.total, terminal);
    text += paragraph(finding.evidence, 4, Colour::plain, terminal);
    text += paragraph(finding.advice, 4, Colour::green, terminal) + '\n';
  }
  const std::string whole = counted(advice.total, "instruction");
  if (findings.empty() && advice.of_other_kinds != 0) {
    text += paragraph(fmt::format("No finding is of that kind. Leave out --kind to see {}.",
                                  counted(static_cast<Count>(advice.of_other_kinds), "other")),
                      0, Colour::plain, terminal);
  } else if (findings.empty()) {
    text +=
        paragraph(fmt::format("No rule found anything to save in {}. `whittle report` shows where they went.", whole),
                  0, Colour::plain, terminal);
  } else if (shown < findings.size()) {
    text += paragraph(
        fmt::format("{} of {} in {}; --all shows the rest.", shown, counted(std::ssize(findings), "finding"), whole), 0,
        Colour::dim, terminal);
  }
  for (const BlindSpot& spot : advice.blind_spots) text += paragraph(spot.sentence, 0, Colour::dim, terminal);
  return text;
}

std::string advice_quickfix(const Profile& profile, const Advice& advice, size_t limit) {
  std::string text;
  for (const Finding& finding : advice.findings) {
    if (finding.place.file == no_index || finding.place.line == 0) continue;
    if (limit-- == 0) break;
    text += quickfix_line(profile, finding.place.file, finding.place.line,
                          fmt::format("{}: {} {} [{}]", saving_text(finding, advice.total), finding.evidence,
                                      finding.advice, finding.kind));
  }
  return text;
}

void write_advice_fields(JsonWriter& json, const Profile& profile, const Advice& advice) {
  write_run_fields(json, profile);
  json.key("findings").objects(advice.findings, [&](const Finding& finding) {
    const auto& [function, file, line] = finding.place;
    json.field("kind", finding.kind);
    json.field("function", source_name(profile, function));
    write_place(json, profile, file, profile.functions[function].object);
    json.field("line", line == 0 ? std::nullopt : std::optional(line));
    json.field("at_most", finding.at_most);
    json.field("estimated", finding.is_estimate);
    json.field("evidence", finding.evidence);
    json.key("counts").object([&] {
      for (const auto& [name, count] : finding.counts) json.field(name, count);
    });
    json.field("advice", finding.advice);
  });
  json.key("more_with").objects(advice.blind_spots, [&](const BlindSpot& spot) {
    json.field("option", spot.option);
    json.field("text", spot.sentence);
  });
}

}  // namespace whittle
