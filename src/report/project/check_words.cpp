#include "report/project/check_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "analysis/diff/per_iteration.h"
#include "base/text.h"
#include "output/terminal.h"
#include "report/diff/diff_report.h"
#include "report/project/comparison_report.h"

namespace whittle {
namespace {

using Cells = decltype(BudgetRow::cells);

/// The share is that of the exact counts.
Cells cells_of(const std::string& name, const std::string& what, const Change& change, Count iterations = 1) {
  const Change shown = per_iteration(change, iterations);
  return {name,
          what,
          with_commas(shown.before),
          with_commas(shown.after),
          delta_text(shown.delta()),
          percent_change_text(change.delta(), change.before)};
}

/// Noise goes unmentioned where the count is within budget with it and without.
bool has_telling_noise(const Judgement& judgement) {
  if (judgement.noise.amount == 0) return false;
  Judgement with_noise = judgement;
  with_noise.noise = {};
  with_noise.decide();
  return with_noise.verdict != Verdict::pass || judgement.verdict != Verdict::pass;
}

/// `Ir + Rep` mostly repeats `Ir`.
bool adds_nothing(const Judgement& judgement, const JudgedPart& part) {
  const Judgement& first = part.judgements.front();
  const bool is_alike =
      judgement.change.delta() == first.change.delta() || (has_telling_noise(judgement) && has_telling_noise(first));
  return judgement.quantity == Quantity::instructions_with_repeats && judgement.verdict == first.verdict && is_alike;
}

void add_rows(std::vector<BudgetRow>& rows, const std::string& name, const Judgement& judgement) {
  std::string what = judgement.label();
  if (judgement.whole) what += " outside cases";
  if (judgement.iterations != 1) what += " each";
  const auto cells = [&](const std::string& remark, const Change& change) {
    return cells_of(name, what + remark, change, judgement.iterations);
  };
  const bool is_output = judgement.quantity == Quantity::output;
  const bool is_notable = judgement.verdict != Verdict::pass || has_telling_noise(judgement);
  BudgetRow row{is_output ? Cells{name, what} : cells("", judgement.change), judgement.verdict, is_notable};
  std::string& budget = row.cells[budget_headings.size() - 2];
  std::string& words = row.cells.back();
  words = verdict_words(judgement.verdict);
  if (is_output && judgement.verdict != Verdict::accepted) words = judgement.change.delta() == 0 ? "same" : "changed";
  if (!is_output) budget = judgement.limit.text();
  if (judgement.whole && budget.ends_with('%')) budget += " of all";
  if (judgement.verdict == Verdict::accepted) words += " by " + short_id(judgement.accepted_by);
  if (!has_telling_noise(judgement)) {
    rows.push_back(std::move(row));
  } else {
    const Change steady{judgement.change.before, judgement.change.after - judgement.noise.amount};
    BudgetRow without{cells(", less noise", steady), judgement.verdict, true};
    without.cells.back() = std::exchange(words, "");
    without.cells[budget_headings.size() - 2] = std::exchange(budget, "");
    row.verdict = Verdict::pass;
    rows.insert(rows.end(), {row, without});
  }
  // The ends of the range over the seeds, unless every seed changed as the median did.
  if (judgement.by_seed.empty()) return;
  const auto [best, worst] = std::ranges::minmax(judgement.by_seed, {}, &Change::delta);
  if (best.delta() == worst.delta()) return;
  rows.push_back({cells(", best seed", best), Verdict::pass, is_notable});
  rows.push_back({cells(", worst seed", worst), Verdict::pass, is_notable});
}

BudgetRow row_without_judgement(const std::string& name, const JudgedPart& part) {
  BudgetRow row{{name}, part.verdict, true};
  if (part.lone_count) row.cells[part.verdict == Verdict::removed ? 2 : 3] = with_commas(*part.lone_count);
  row.cells.back() = verdict_words(part.verdict);
  return row;
}

void for_each_part(const Check& check, const auto& visit) {
  for (size_t index = 0; index < check.verdicts.size(); ++index) {
    for (const JudgedPart& part : check.verdicts[index].parts) visit(check.name_of(index, part), part);
  }
}

std::string rise_text(const Change& change) {
  return change.before == 0 ? delta_text(change.delta()) : percent_change_text(change.delta(), change.before);
}

std::string place_text(const Cause& cause, const Quote& quote) {
  // The parameters of a C++ function can fill several lines, and would push the rise out of sight.
  constexpr size_t widest_name = 60;
  const LineChange& line = cause.line;
  const std::string function = shortened_function(line.function, widest_name);
  if (line.new_line == 0) return function.empty() ? "" : quote(function) + ": ";
  const std::string edit = line_edit_text(line);
  return fmt::format("{} in {}{}: ", quote(line_place_text(line)), quote(function),
                     edit.empty() ? "" : " (" + edit + ')');
}

}  // namespace

std::string_view verdict_words(Verdict verdict) {
  constexpr std::array words{"new",      "removed",     "within budget",    "accepted",
                             "unsteady", "over budget", "could not measure"};
  return words.at(static_cast<size_t>(verdict));
}

std::vector<BudgetRow> budget_rows(const Check& check) {
  std::vector<BudgetRow> rows;
  for (size_t index = 0; index < check.verdicts.size(); ++index) {
    for (const JudgedPart& part : check.verdicts[index].parts) {
      const std::string name = check.name_of(index, part);
      if (part.judgements.empty()) rows.push_back(row_without_judgement(name, part));
      for (const Judgement& judgement : part.judgements) {
        const bool is_empty_rest = judgement.whole && judgement.change == Change();
        if (!adds_nothing(judgement, part) && !is_empty_rest) add_rows(rows, name, judgement);
      }
    }
    // The size is shown even where it has no budget.
    const BenchmarkComparison& benchmark = check.comparison.benchmarks[index];
    const std::vector<Judgement>& own = check.verdicts[index].parts.front().judgements;
    const std::optional<Change> size = size_change(benchmark.before, benchmark.after);
    if (size && !own.empty() && own.back().quantity != Quantity::size) {
      rows.push_back({cells_of(benchmark.name, "size", *size)});
    }
  }
  return rows;
}

std::string listed(const std::vector<std::string>& items, size_t most, const Quote& quote) {
  const size_t shown = std::min(items.size(), most);
  std::string text;
  for (size_t index = 0; index < shown; ++index) {
    if (index != 0) text += index + 1 == items.size() ? " and " : ", ";
    text += quote(items[index]);
  }
  return shown == items.size() ? text : fmt::format("{} and {} more", text, with_commas(std::ssize(items) - shown));
}

std::string_view headline(const Check& check) {
  const bool only_output = check.causes.size() == 1 && check.causes[0].what == output_in_trailers;
  return check.verdict() == Verdict::fail && only_output ? "the output changed" : verdict_words(check.verdict());
}

std::string tally_text(const Check& check) {
  std::map<Verdict, Count, std::greater<>> tally;
  Count all = 0;
  for_each_part(check, [&](const std::string& /*name*/, const JudgedPart& part) {
    if (!part.part.cases_left_out.empty() && part.verdict == Verdict::pass) return;  // Its cases stand for it.
    ++tally[part.verdict];
    ++all;
  });
  if (all == 1) return "";
  std::vector<std::string> words;
  words.reserve(tally.size());
  for (const auto& [verdict, number] : tally)
    words.push_back(fmt::format("{} {}", with_commas(number), verdict_words(verdict)));
  return all == 0 ? "no benchmarks" : listed(words, words.size(), std::identity());
}

std::string cause_text(const Cause& cause, const Quote& quote) {
  constexpr size_t most_named = 3;
  std::vector<std::string> names(cause.hits.size());
  std::ranges::transform(cause.hits, names.begin(), &Cause::Hit::name);
  const std::string hit = listed(names, most_named, quote);
  if (cause.what == output_in_trailers) return "the output changed in " + hit;
  const std::string least = rise_text(cause.hits.back().change);
  const std::string most = rise_text(cause.hits.front().change);
  return fmt::format("{}{} {} in {}", place_text(cause, quote), cause.what,
                     least == most ? most : least + " to " + most, hit);
}

std::vector<std::string> noise_sentences(const Check& check, const Quote& quote) {
  std::multimap<Count, std::string, std::greater<>> by_size;
  for_each_part(check, [&](const std::string& name, const JudgedPart& part) {
    for (const Judgement& judgement : part.judgements) {
      if (!has_telling_noise(judgement) || adds_nothing(judgement, part)) continue;
      const Noise& noise = judgement.noise;
      const auto each = [&](Count cost) { return delta_text(for_iterations(cost, judgement.iterations)); };
      by_size.emplace(std::abs(noise.amount),
                      fmt::format("In {}, {} of the {} {} is noise from {}.", quote(name), each(noise.amount),
                                  each(judgement.change.delta()), judgement.label(), noise_words(noise, quote)));
    }
  });
  const auto sentences = by_size | std::views::values;
  return {sentences.begin(), sentences.end()};
}

std::vector<std::string> places_not_run(const Check& check) {
  std::vector<std::string> places;
  if (!check.not_run) return places;
  for (auto first = check.not_run->begin(); first != check.not_run->end();) {
    auto last = std::adjacent_find(first, check.not_run->end(), [](const LineNotRun& one, const LineNotRun& next) {
      return one.file != next.file || one.line + 1 != next.line;
    });
    if (last == check.not_run->end()) --last;
    places.push_back(
        fmt::format("{}:{}{}", first->file, first->line, last == first ? "" : fmt::format("-{}", last->line)));
    first = std::next(last);
  }
  return places;
}

std::vector<std::string> accepting_lines(const Check& check) {
  std::vector<std::string> lines;
  if (!check.reads_trailers) return lines;
  for_each_part(check, [&](const std::string& name, const JudgedPart& part) {
    for (const std::string& value : accepting_trailers(printable(name), part.judgements)) {
      lines.push_back(fmt::format("{}: {} (why)", accept_trailer, value));
    }
  });
  return lines;
}

std::string unsteady_advice(const Check& check) {
  if (std::ranges::count(check.verdicts, Verdict::unsteady, &BenchmarkVerdict::verdict) == 0) return "";
  return "\nAn unsteady benchmark is over budget under some seeds and not under others, which does not fail the "
         "check.\n"
         "For a verdict, give it more work or a budget wider than its range.\n";
}

const ProfileDiff* diff_without_cause(const Check& check, size_t benchmark) {
  const BenchmarkComparison& compared = check.comparison.benchmarks[benchmark];
  if (check.verdicts[benchmark].verdict() >= Verdict::fail || compared.diff.total.delta() == 0) return nullptr;
  return compared.explanation ? &*compared.explanation : &compared.diff;
}

}  // namespace whittle
