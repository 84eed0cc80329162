#include "report/project/comparison_report.h"

#include <fmt/core.h>

#include "base/text.h"
#include "output/text_table.h"
#include "project/gate/verdict.h"
#include "report/diff/diff_report.h"
#include "report/project/check_words.h"

namespace whittle {
namespace {

void write_benchmark_comparison(JsonWriter& json, const BenchmarkComparison& benchmark) {
  json.field("name", benchmark.name);
  const Result& to_blame = benchmark.after.ok() && !benchmark.failure.empty() ? benchmark.before : benchmark.after;
  json.field("status", status_name(to_blame.status));
  if (!benchmark.failure.empty()) json.field("failure", benchmark.failure);
  if (benchmark.diff.event.empty() || !benchmark.failure.empty()) return;  // One side alone has a new benchmark.
  json.field("output_changed", benchmark.output_changed());
  if (const auto size = size_change(benchmark.before, benchmark.after))
    json.key("size").object([&] { write_change(json, *size); });
  write_diff_fields(json, benchmark.diff);
  if (benchmark.explanation) json.key("explanation").object([&] { write_diff_fields(json, *benchmark.explanation); });
}

std::string culprits_text(const Bisection& bisection, const Terminal& terminal) {
  TextTable table({{}, {}, {"", Align::left, true}});
  for (const Commit& commit : bisection.culprits) {
    table.add_row({{short_id(commit.id), Colour::yellow}, commit.date, commit.subject});
  }
  const size_t count = bisection.culprits.size();
  const std::string heading =
      count == 1 ? "It moved in:" : fmt::format("It moved in one of these {}; only the last can be measured:", count);
  return heading + '\n' + table.render(terminal, 2);
}

}  // namespace

std::string comparison_text(const RevisionComparison& comparison, const Terminal& terminal, size_t most_rows) {
  std::string text;
  for (const BenchmarkComparison& benchmark : comparison.benchmarks) {
    if (!benchmark.failure.empty()) continue;
    text += fmt::format("{}{}: from {} to {}\n\n{}", text.empty() ? "" : "\n",
                        terminal.paint(Colour::bold, printable(benchmark.name)), printable(comparison.before.label),
                        printable(comparison.after.label), diff_text(benchmark.diff, terminal, most_rows));
  }
  return text;
}

void write_comparison_fields(JsonWriter& json, const RevisionComparison& comparison,
                             const std::function<void(size_t)>& write_more, size_t removed) {
  if (!comparison.before.commit.empty()) {
    json.field("old_revision", comparison.before.commit);
    json.field("new_revision", comparison.after.commit);
    json.field("edited", !comparison.after.is_committed());
  }
  if (comparison.benchmarks.size() - removed == 1) write_benchmark_comparison(json, comparison.benchmarks.front());
  json.key("benchmarks").array([&] {
    for (size_t index = 0; index < comparison.benchmarks.size(); ++index) {
      json.object([&] {
        write_benchmark_comparison(json, comparison.benchmarks[index]);
        if (write_more) write_more(index);
      });
    }
  });
}

std::string bisection_text(const Bisection& bisection, const Terminal& terminal) {
  const Change& whole = bisection.whole;
  const std::string name = terminal.paint(
      Colour::bold, printable(bisection.case_name.empty() ? bisection.benchmark
                                                          : full_case_name(bisection.benchmark, bisection.case_name)));
  if (whole.delta() == 0) {
    return fmt::format("{}: {} is {} at both ends, so there is nothing to find.\n", name, bisection.event,
                       with_commas(whole.before));
  }
  std::string text = fmt::format("{}: {} {} {} over {} commit{}\n\n", name, bisection.event, delta_text(whole.delta()),
                                 percent_change_text(whole.delta(), whole.before), bisection.commits,
                                 bisection.commits == 1 ? "" : "s");
  if (const std::optional<NoisyStep>& noisy = bisection.noisy_step) {
    text +=
        fmt::format("Of the {} at {}, {} is noise from {}.\n\n", delta_text(noisy->change), short_id(noisy->commit.id),
                    delta_text(noisy->noise.amount), noise_words(noisy->noise, printable));
  }
  if (!bisection.comparison) return text + "Without noise the ends are the same, so no commit is to blame.\n";
  const BenchmarkComparison& step = bisection.comparison->benchmarks.front();
  const ProfileDiff& diff = step.diff;
  text += culprits_text(bisection, terminal) + '\n' + diff_text(step.explanation ? *step.explanation : diff, terminal);
  if (step.explanation) text += explanation_remark;
  if (const Count rest = whole.delta() - diff.total.delta(); rest != 0) {
    text += fmt::format("\nOther commits add up to {}; `whittle history` lists them.\n", delta_text(rest));
  }
  return text;
}

void write_bisection_fields(JsonWriter& json, const Bisection& bisection) {
  json.key("culprits").array([&] {
    for (const Commit& commit : bisection.culprits) json.value(commit.id);
  });
  json.field("benchmark", bisection.benchmark);
  if (!bisection.case_name.empty()) json.field("case", bisection.case_name);
  json.field("event", bisection.event);
  write_change(json, bisection.whole);
  json.field("commits", bisection.commits);
  json.field("probes", bisection.probes);
  if (const std::optional<NoisyStep>& noisy = bisection.noisy_step) {
    json.key("noise").object([&] {
      json.field("commit", noisy->commit.id);
      write_noise(json, noisy->noise);
    });
  }
  if (!bisection.comparison) return;
  json.key("diff").object([&] { write_benchmark_comparison(json, bisection.comparison->benchmarks.front()); });
}

std::string noise_words(const Noise& noise, const std::function<std::string(const std::string&)>& quote) {
  constexpr size_t most_named = 3;
  return noise.source +
         (noise.functions.empty() ? "" : ", which moves the cost of " + listed(noise.functions, most_named, quote));
}

void write_noise(JsonWriter& json, const Noise& noise) {
  json.field("amount", noise.amount);
  json.field("source", noise.source);
  json.field("functions", noise.functions);
}

void write_size_field(JsonWriter& json, const std::optional<LoadedSizes>& size) {
  json.key("size").object([&] {
    if (!size) return;
    json.field("text", size->text);
    json.field("data", size->data);
    json.field("bss", size->bss);
  });
}

}  // namespace whittle
