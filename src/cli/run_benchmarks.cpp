#include "cli/run_benchmarks.h"

#include <unistd.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "cli/print_report.h"
#include "output/progress.h"
#include "profile/profile_file.h"
#include "project/config/project_folder.h"
#include "project/gate/measurer.h"
#include "project/store/conditions.h"
#include "project/store/recent_runs.h"
#include "report/project/benchmarks_report.h"

namespace whittle::cli {
namespace {

/// Names that are no benchmarks may be a command that lacks its `--`.
void select_benchmarks(Config& config, const std::vector<std::string>& names) {
  try {
    config.select(names);
  } catch (const Error& error) {
    if (names.empty() || (names.front().find('/') == std::string::npos && !find_program(names.front()))) throw;
    throw bad_input("{}\nTo count that program: whittle run -- {}", error.what(), shell_quoted(names));
  }
}

Config chosen_config(const RunArguments& arguments) {
  if (!find_project_folder()) {
    throw bad_input(
        "name the command after `--`, as in `whittle run -- ./app input.txt`, or start a whittle.toml with `whittle "
        "init`");
  }
  Config config = read_project_config();
  select_benchmarks(config, arguments.benchmarks);
  if (arguments.output && config.benchmarks.size() > 1) throw bad_input("-o holds one profile; name one benchmark");
  for (Benchmark& benchmark : config.benchmarks) benchmark.run = arguments.laid_over(benchmark.run);
  return config;
}

MeasuredBenchmark measure_in_place(Benchmark benchmark, const Path& root, bool quiet) {
  ProgressLine progress;
  if (progress && !quiet) {
    benchmark.run.on_progress = [&](Count instructions) {
      progress.show(fmt::format("whittle: {}, {} instructions", benchmark.name, with_commas(instructions)));
    };
  }
  MeasuredBenchmark measured{.name = benchmark.name, .artifacts = benchmark.artifacts};
  VariationTally tally;
  for (uint64_t run = 0; run < benchmark.run.repeat; ++run) {
    measured.run = run_benchmark(benchmark, {root, root});
    if (!measured.run.profile) return measured;
    if (benchmark.run.repeat > 1) tally.add(*measured.run.profile);
  }
  if (benchmark.run.repeat > 1) measured.variation = tally.result();
  return measured;
}

/// Names that differ only in punctuation, or far from their start, must not share a file.
std::string profile_file_name(const std::string& benchmark, const Config& config) {
  const std::string name = safe_file_name(benchmark);
  const bool is_shared = name != benchmark && std::ranges::count(config.benchmark_names, name, safe_file_name) > 1;
  return name + (is_shared ? '-' + content_hash(benchmark).substr(0, 6) : "") + ".whittle";
}

/// Later commands take the last run by default, so each of several needs a name.
void save(MeasuredBenchmark& measured, const Config& config, const RunArguments& arguments) {
  const std::string encoded = encode_profile(*measured.run.profile);
  if (arguments.output) write_file_atomically(*arguments.output, encoded);
  RecentRuns().add(*measured.run.profile, encoded);
  if (config.benchmarks.size() == 1) return;
  measured.saved_as = proximate(state_directory() / profile_file_name(measured.name, config));
  write_file_atomically(*measured.saved_as, encoded);
}

}  // namespace

int run_benchmarks(const RunArguments& arguments) {
  const Config config = chosen_config(arguments);
  if (arguments.output) check_writable(*arguments.output);
  RecentRuns().prepare();
  build_in_place(config, arguments.quiet ? captured_stream : STDERR_FILENO);

  const bool has_several = config.benchmarks.size() > 1;
  std::vector<MeasuredBenchmark> all;
  std::vector<std::string> warnings;
  std::string failures;
  for (const Benchmark& benchmark : config.benchmarks) {
    MeasuredBenchmark& measured = all.emplace_back(measure_in_place(benchmark, config.root(), arguments.quiet));
    if (!measured.run.profile) {
      failures += fmt::format("{}{}: {}", failures.empty() ? "" : "\n", benchmark.name, measured.run.result.failure);
      continue;
    }
    save(measured, config, arguments);
    for (const std::string& warning : measured.run.profile->warnings) {
      warnings.push_back(has_several ? benchmark.name + ": " + warning : warning);
    }
  }
  if (arguments.json || !arguments.quiet) {
    print_report(
        arguments.json, warnings, [&] { return benchmarks_text(all, Terminal::of(stdout)); },
        [&](JsonWriter& json) { write_benchmarks_fields(json, all); });
  }
  if (!failures.empty()) throw could_not_measure("{}", failures);
  return 0;
}

}  // namespace whittle::cli
