#include "report/project/benchmarks_report.h"

#include "analysis/rollup/rollup.h"
#include "base/text.h"
#include "output/text_table.h"
#include "report/profile/profile_json.h"
#include "report/profile/run_summary.h"
#include "report/project/comparison_report.h"

namespace whittle {
namespace {

void write_measured(JsonWriter& json, const MeasuredBenchmark& benchmark) {
  const Result& result = benchmark.run.result;
  const std::optional<Profile>& profile = benchmark.run.profile;
  json.field("name", benchmark.name);
  json.field("status", status_name(result.status));
  if (!profile) {
    json.field("failure", result.failure);
    return;
  }
  write_size_field(json, result.size);
  write_report_fields(json, *profile, roll_up_with_frequencies(*profile));
  if (benchmark.variation) write_variation_field(json, *benchmark.variation);
  if (benchmark.run.seeds) write_seeds_field(json, *benchmark.run.seeds);
}

std::vector<Cell> overview_row(const MeasuredBenchmark& benchmark) {
  const Result& result = benchmark.run.result;
  if (!result.ok()) return {benchmark.name, {std::string(status_name(result.status)), Colour::red}};
  std::vector<Cell> cells{benchmark.name, with_commas(result.totals[Profile::default_event])};
  if (const auto& size = result.size) {
    cells.insert(cells.end(), {with_commas(size->text), with_commas(size->data), with_commas(size->bss),
                               shell_quoted(benchmark.artifacts)});
  }
  return cells;
}

}  // namespace

std::string benchmarks_text(std::span<const MeasuredBenchmark> benchmarks, const Terminal& terminal) {
  TextTable overview({{"Benchmark"},
                      {std::string(name_of("Ir"_event)), Align::right},
                      {"text", Align::right},
                      {"data", Align::right},
                      {"bss", Align::right},
                      {"Artifacts", Align::left, true}});
  std::string text;
  for (const MeasuredBenchmark& benchmark : benchmarks) {
    overview.add_row(overview_row(benchmark));
    if (!benchmark.run.profile) continue;
    text +=
        terminal.paint(Colour::bold, printable(benchmark.name)) +
        run_summary(*benchmark.run.profile, benchmark.variation, benchmark.run.seeds, benchmark.saved_as, terminal) +
        '\n';
  }
  return text + overview.render(terminal);
}

void write_benchmarks_fields(JsonWriter& json, std::span<const MeasuredBenchmark> benchmarks) {
  if (benchmarks.size() == 1) write_measured(json, benchmarks.front());
  json.key("benchmarks").objects(benchmarks, [&](const MeasuredBenchmark& one) { write_measured(json, one); });
}

}  // namespace whittle
