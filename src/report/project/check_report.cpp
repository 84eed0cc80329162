#include "report/project/check_report.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "output/escaping.h"
#include "output/text_table.h"
#include "project/gate/acceptance.h"
#include "report/diff/diff_report.h"
#include "report/project/comparison_report.h"

namespace whittle {
namespace {

std::string_view verdict_words(Verdict verdict) {
  constexpr std::array words{"within budget", "accepted", "unsteady", "over budget", "could not measure"};
  return words.at(static_cast<size_t>(verdict));
}

Colour verdict_colour(Verdict verdict) {
  constexpr std::array colours{Colour::green, Colour::yellow, Colour::yellow, Colour::red, Colour::red};
  return colours.at(static_cast<size_t>(verdict));
}

constexpr std::array headings{"Benchmark", "What", "Old", "New", "Change", "%", "Budget", "Verdict"};
bool holds_numbers(size_t column) { return column >= 2 && column + 1 < headings.size(); }

using Cells = std::array<std::string, headings.size()>;

Cells cells_of(const std::string& benchmark, const std::string& what, const Change& change, const std::string& budget,
               const std::string& verdict) {
  return {benchmark,
          what,
          with_commas(change.before),
          with_commas(change.after),
          delta_text(change.delta()),
          percent_change_text(change.delta(), change.before),
          budget,
          verdict};
}

struct BudgetRow {
  Cells cells;
  Verdict verdict = Verdict::pass;
};

/// The ends of the range over the seeds, unless every seed changed as the median did.
void add_seed_rows(std::vector<BudgetRow>& rows, const std::string& benchmark, const Judgement& judgement) {
  if (judgement.by_seed.empty()) return;
  const auto [best, worst] = std::ranges::minmax(judgement.by_seed, {}, &Change::delta);
  if (best.delta() == worst.delta()) return;
  rows.push_back({cells_of(benchmark, judgement.label() + ", best seed", best, "", "")});
  rows.push_back({cells_of(benchmark, judgement.label() + ", worst seed", worst, "", "")});
}

std::vector<BudgetRow> budget_rows(const Check& check) {
  std::vector<BudgetRow> rows;
  for (size_t index = 0; index < check.verdicts.size(); ++index) {
    const BenchmarkComparison& benchmark = check.comparison.benchmarks[index];
    const std::vector<Judgement>& judgements = check.verdicts[index].judgements;
    if (judgements.empty()) {
      rows.push_back({{benchmark.name}, Verdict::could_not_measure});
      rows.back().cells.back() = verdict_words(Verdict::could_not_measure);
      continue;
    }
    for (const Judgement& judgement : judgements) {
      const Judgement& first = judgements.front();
      const bool adds_nothing = judgement.change.delta() == first.change.delta() && judgement.verdict == first.verdict;
      if (judgement.quantity == Quantity::instructions_with_repeats && adds_nothing) continue;
      std::string words(verdict_words(judgement.verdict));
      if (judgement.verdict == Verdict::accepted) words += " by " + short_id(judgement.accepted_by);
      rows.push_back({cells_of(benchmark.name, judgement.label(), judgement.change, judgement.limit.text(), words),
                      judgement.verdict});
      add_seed_rows(rows, benchmark.name, judgement);
    }
    // The size is shown even where it has no budget.
    const std::optional<Change> size = size_change(benchmark.before, benchmark.after);
    if (size && judgements.back().quantity != Quantity::size)
      rows.push_back({cells_of(benchmark.name, "size", *size, "", "")});
  }
  return rows;
}

/// The diff that explains a benchmark's verdict; none where nothing ran differently.
const ProfileDiff* diff_to_show(const Check& check, size_t index) {
  const BenchmarkVerdict& verdict = check.verdicts[index];
  if (verdict.verdict == Verdict::could_not_measure) return nullptr;
  const BenchmarkComparison& benchmark = check.comparison.benchmarks[index];
  if (benchmark.explanation) return &*benchmark.explanation;
  const ProfileDiff& diff = verdict.blame ? *verdict.blame : benchmark.diff;
  return diff.total.delta() == 0 ? nullptr : &diff;
}

/// The trailers that would accept all that is over budget, one a line.
std::string accepting_lines(const Check& check) {
  std::string text;
  for (size_t index = 0; index < check.verdicts.size(); ++index) {
    const std::string& name = check.comparison.benchmarks[index].name;
    for (const std::string& value : accepting_trailers(printable(name), check.verdicts[index].judgements)) {
      text += fmt::format("{}{}: {} (why)", text.empty() ? "" : "\n", accept_trailer, value);
    }
  }
  return text;
}

constexpr std::string_view accepting_advice = "If the rise is intended, end a commit message with:";

/// A paragraph that explains the verdict "unsteady", if any benchmark has it.
std::string unsteady_advice(const Check& check) {
  if (std::ranges::count(check.verdicts, Verdict::unsteady, &BenchmarkVerdict::verdict) == 0) return "";
  return "\nAn unsteady benchmark is over budget under some seeds and not under others, which does not fail the "
         "check.\n"
         "For a verdict, give it more work or a budget wider than its range.\n";
}

std::string markdown_row(const auto& cells) {
  std::string text = "|";
  for (const auto& cell : cells) text += fmt::format(" {} |", cell);
  return text + '\n';
}

std::string markdown_budgets(const Check& check) {
  std::string text = markdown_row(headings) + '|';
  for (size_t column = 0; column < headings.size(); ++column) text += holds_numbers(column) ? " ---: |" : " --- |";
  text += '\n';
  for (BudgetRow& row : budget_rows(check)) {
    row.cells.front() = markdown_code(row.cells.front());
    if (row.verdict >= Verdict::fail) row.cells.back() = "**" + row.cells.back() + "**";
    text += markdown_row(row.cells);
  }
  return text;
}

std::string markdown_blame(const BenchmarkComparison& benchmark, const ProfileDiff& diff, bool open) {
  constexpr size_t most_rows = 10;
  const auto code = [](const std::string& text) { return markdown_code(shortened(printable(text), 120)); };
  std::string text = fmt::format("\n<details{}><summary>Functions and lines</summary>\n\n", open ? " open" : "");
  text += fmt::format("| {} | Function in {} |\n| ---: | --- |\n", diff.event, code(benchmark.name));
  for (const FunctionChange& function : diff.changed_functions() | std::views::take(most_rows)) {
    text += markdown_row(std::array{delta_text(function.cost.delta()), code(function.name)});
  }
  text += fmt::format("\n| {} | Line | Edit | Source |\n| ---: | --- | --- | --- |\n", diff.event);
  for (const LineChange& line : diff.lines | std::views::take(most_rows)) {
    text += markdown_row(
        std::array{delta_text(line.cost.delta()), code(line_place_text(line)), line_edit_text(line), code(line.text)});
  }
  if (benchmark.explanation) text += explanation_remark;
  return text + "\n</details>\n";
}

}  // namespace

std::string check_text(const Check& check, const Terminal& terminal) {
  const RevisionComparison& comparison = check.comparison;
  std::vector<Column> columns;
  columns.reserve(headings.size());
  for (const char* heading : headings) {
    columns.push_back({heading, holds_numbers(columns.size()) ? Align::right : Align::left, columns.empty()});
  }
  TextTable table(std::move(columns));
  for (const BudgetRow& row : budget_rows(check)) {
    std::vector<Cell> cells(row.cells.begin(), row.cells.end());
    cells.back().colour = verdict_colour(row.verdict);
    table.add_row(std::move(cells));
  }
  std::string text = fmt::format("From {} to {}\n\n{}", printable(comparison.before.label),
                                 printable(comparison.after.label), table.render(terminal));
  for (size_t index = 0; index < check.verdicts.size(); ++index) {
    const ProfileDiff* diff = diff_to_show(check, index);
    if (diff == nullptr || check.verdicts[index].verdict == Verdict::pass) continue;
    text += fmt::format("\n{}\n{}", terminal.paint(Colour::bold, printable(comparison.benchmarks[index].name)),
                        diff_text(*diff, terminal));
    if (comparison.benchmarks[index].explanation) text += explanation_remark;
  }
  if (const std::string trailers = accepting_lines(check); !trailers.empty()) {
    text += fmt::format("\n{}\n  {}\n", accepting_advice, with_replaced(trailers, "\n", "\n  "));
  }
  return text + unsteady_advice(check);
}

std::string check_markdown(const Check& check) {
  constexpr size_t enough_bytes = 50'000;  // GitHub refuses a comment of more than 65,536.
  const RevisionComparison& comparison = check.comparison;
  std::string text = fmt::format("### whittle: {}\n\nCompared with {}.\n\n{}", verdict_words(check.verdict()),
                                 short_id(comparison.before.commit), markdown_budgets(check));
  text += unsteady_advice(check);
  const auto add_block = [&](std::string_view heading, const std::string& lines) {
    constexpr size_t widest = 6000;
    if (!lines.empty()) text += fmt::format("\n{}\n\n{}", heading, markdown_block(shortened(lines, widest)));
  };
  add_block("**Failures**", comparison.failures());
  add_block("**Warnings**", absl::StrJoin(comparison.warnings, "\n"));
  add_block(accepting_advice, accepting_lines(check));
  for (const bool over_budget : {true, false}) {
    for (size_t index = 0; index < check.verdicts.size() && text.size() < enough_bytes; ++index) {
      const ProfileDiff* diff = diff_to_show(check, index);
      if (diff == nullptr || (check.verdicts[index].verdict == Verdict::fail) != over_budget) continue;
      text += markdown_blame(comparison.benchmarks[index], *diff, over_budget);
    }
  }
  return text;
}

void write_check_fields(JsonWriter& json, const Check& check) {
  json.field("verdict", verdict_name(check.verdict()));
  write_comparison_fields(json, check.comparison, [&](size_t index) {
    const BenchmarkVerdict& verdict = check.verdicts[index];
    json.field("verdict", verdict_name(verdict.verdict));
    json.key("budgets").objects(verdict.judgements, [&](const Judgement& judgement) {
      json.field("what", judgement.label());
      write_change(json, judgement.change);
      json.field("allowed", judgement.limit.allowance(judgement.change.before));
      json.field("verdict", verdict_name(judgement.verdict));
      if (judgement.verdict == Verdict::accepted) json.field("accepted_by", judgement.accepted_by);
      if (judgement.by_seed.empty()) return;
      json.key("by_seed").objects(judgement.by_seed, [&](const Change& change) { write_change(json, change); });
    });
    if (verdict.blame) json.key("blame").object([&] { write_diff_fields(json, *verdict.blame); });
  });
}

}  // namespace whittle
