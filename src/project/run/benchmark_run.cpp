#include "project/run/benchmark_run.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "measure/measure.h"
#include "project/run/seeds.h"
#include "symbols/elf/elf_file.h"
#include "symbols/sizes/sizes.h"
#include "workspace/git.h"
#include "workspace/hashing.h"

namespace whittle {
namespace {

constexpr const char* loaders_cache = "/etc/ld.so.cache";

BenchmarkRun failed_because(Status status, std::string message) {
  return {.result = {.status = status, .failure = std::move(message)}};
}

LoadedSizes artifact_sizes(const std::vector<std::string>& artifacts, const Path& root) {
  LoadedSizes sum;
  for (const std::string& artifact : artifacts) {
    try {
      const LoadedSizes sizes = loaded_sizes(root / artifact);
      sum = {sum.text + sizes.text, sum.data + sizes.data, sum.bss + sizes.bss};
    } catch (const Error&) {  // A file that is not compiled code is all data.
      sum.data += static_cast<Count>(std::filesystem::file_size(root / artifact));
    }
  }
  return sum;
}

Compilation compilation_of(const Object& object) {
  const std::optional<ElfFile> file = ElfFile::open(object.path);
  const ElfSection* comment = file ? file->section(".comment") : nullptr;
  return {object.producers, pieces(comment != nullptr ? comment->bytes() : "", '\0')};
}

/// Records what the programs and libraries that ran were built with, and which came from outside the build.
void describe_objects(const Profile& profile, const BenchmarkPlace& place, Result& result) {
  for (const Object& object : profile.objects) {
    if (!object.path.starts_with('/')) continue;
    const bool was_built = !place.built.empty() && is_inside(object.path, place.built);
    const bool is_ours = was_built || is_inside(object.path, place.root);
    if (!was_built) {
      const Path name = is_ours ? Path(object.path).lexically_relative(place.root) : Path(object.path);
      result.outside_files.emplace(name, hash_of_stable_file(object.path));
    }
    if (object.kind == ObjectKind::system) {
      // The loader searches this list of all the machine's libraries, so installing any of them can move the count.
      result.outside_files.emplace(loaders_cache, hash_of_stable_file(loaders_cache));
    } else {
      const std::string_view name = &object == profile.objects.data() ? "" : object_name(object);
      result.compilations.emplace(name.substr(0, name.find(".so")), compilation_of(object));
    }
    if (is_ours && !result.size) result.size = object.sizes;
  }
}

/// Why a run that ended well has no count to compare.
std::optional<std::string> reason_to_doubt(const Profile& profile, const RunOptions& options) {
  if (!profile.complete) return "the benchmark was not counted completely";
  if (const Costs totals = profile.totals(); !totals.empty() && totals[Profile::default_event] != 0)
    return std::nullopt;
  if (!options.region_functions.empty()) return "the benchmark never entered its region";
  if (options.settings.wait_for_start) return "the benchmark never asked to start counting";
  return "no process of the benchmark was counted";
}

/// Looks for the words in which make, shells and compilers report a missing file.
bool tells_of_missing_file(std::string_view log) {
  constexpr std::array phrases{"No such file", "No rule to make", "not found", "not exist"};
  return std::ranges::any_of(phrases, [&](const char* phrase) { return log.find(phrase) != std::string_view::npos; });
}

BenchmarkRun count_benchmark(const Benchmark& benchmark, const BenchmarkPlace& place) {
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Transcript output;
  const Transcript errors;
  RunOptions options = benchmark.run;
  options.directory = place.root;
  options.input = nothing.get();
  options.output = output.descriptor();
  options.errors = errors.descriptor();

  const auto measure_quoting_harness = [&] {
    try {
      return measure(options);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::uncountable || options.settings.harness == protocol::Harness::none) throw;
      throw uncountable("{}\n{}\n{}", error.what(), output.tail(500), errors.tail(500));
    }
  };
  auto [profile, timed_out, compressed_texts] = measure_quoting_harness();
  if (timed_out || profile.exit_status != 0) {
    const Ending ending{profile.exit_status, profile.signal, timed_out ? options.timeout : std::nullopt};
    const std::string log = output.tail(500) + '\n' + errors.tail();
    return failed_run(Status::run_failed, describe_failure("the benchmark", ending, log));
  }
  if (std::optional<std::string> reason = reason_to_doubt(profile, options)) {
    for (const std::string& warning : profile.warnings) *reason += "\n  " + warning;
    return failed_because(Status::run_failed, std::move(*reason));
  }
  Result result = result_of(profile);
  // A harness prints times, which differ after any change.
  if (options.settings.harness == protocol::Harness::none)
    result.output_hash = output.hash_ignoring(place.built.empty() ? place.root : place.built);
  describe_objects(profile, place, result);
  return {std::move(result), std::move(profile)};
}

BenchmarkRun try_to_count(const Benchmark& benchmark, const BenchmarkPlace& place) {
  try {
    return count_benchmark(benchmark, place);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::bad_input) throw;  // It would be the same for every revision.
    BenchmarkRun run = failed_run(error);
    // A program that is named by its path should have come from this revision's build.
    const std::string& program = benchmark.run.command.front();
    if (program.find('/') != std::string::npos && !std::filesystem::exists(place.root / program))
      run.worth_keeping = true;
    return run;
  }
}

BenchmarkRun run_under_one_seed(const Benchmark& benchmark, const BenchmarkPlace& place) {
  for (const std::string& artifact : benchmark.artifacts) {
    if (std::filesystem::is_regular_file(place.root / artifact)) continue;
    return failed_because(Status::build_failed, fmt::format("the artifact {} is not there after the build", artifact));
  }
  const LoadedSizes sizes = artifact_sizes(benchmark.artifacts, place.root);

  const ProcessOptions shell{.directory = place.root,
                             .environment = with_variables(environment_without_git(), benchmark.run.environment),
                             .timeout = benchmark.run.timeout};
  const auto clean_up = [&] { return run_shell("cleanup", benchmark.cleanup, shell); };
  BenchmarkRun run;
  try {
    const auto failure = run_shell("prepare", benchmark.prepare, shell);
    run = failure ? failed_run(Status::run_failed, *failure) : try_to_count(benchmark, place);
  } catch (...) {
    clean_up();
    throw;
  }
  if (const auto failure = clean_up(); failure && run.result.ok()) {
    return failed_run(Status::run_failed, *failure);
  }
  if (run.result.ok() && !benchmark.artifacts.empty()) run.result.size = sizes;
  return run;
}

}  // namespace

BenchmarkRun failed_run(Status status, const CommandFailure& failure) {
  const Ending& ending = failure.ending;
  const Result result{.status = ending.timed_out() ? Status::timeout : status,
                      .failure = failure.message,
                      .timeout_ms = ending.timed_out() ? ending.timeout_reached->count() : 0};
  // A benchmark may complain in any words or none, so any that gives up by itself is suspected of lacking a file.
  const bool may_lack_a_file =
      result.status == Status::run_failed ? ending.signal == 0 : tells_of_missing_file(failure.log);
  // A shell ends with these for a program that it cannot run or find, which the machine may have tomorrow.
  const bool lacks_a_program = ending.status == 126 || ending.status == 127;
  return {.result = result,
          .worth_keeping = !ending.was_stopped_from_outside() && !lacks_a_program && !failure.is_machines_fault,
          .may_lack_a_file = may_lack_a_file};
}

BenchmarkRun failed_run(const Error& error) {
  BenchmarkRun run = failed_because(Status::run_failed, error.what());
  run.worth_keeping = error.kind() == ErrorKind::uncountable;
  return run;
}

BenchmarkRun run_benchmark(const Benchmark& benchmark, const BenchmarkPlace& place) {
  std::vector<std::string> output_hashes;
  std::vector<std::map<std::string, CaseResult>> cases_by_seed;
  const auto run_once = [&](const RunOptions& options) {
    Benchmark seeded = benchmark;
    seeded.run = options;
    BenchmarkRun run = run_under_one_seed(seeded, place);
    output_hashes.push_back(run.result.output_hash);
    if (benchmark.run.seeds > 1) cases_by_seed.push_back(run.result.cases);
    if (benchmark.run.seeds > 1 && !run.result.ok() && run.result.status != Status::build_failed) {
      run.result.failure.insert(0, fmt::format("under seed {}, ", options.settings.seed));
    }
    return run;
  };
  const auto profile_of = [](BenchmarkRun& run) { return run.profile ? &*run.profile : nullptr; };
  auto [run, seeds] = run_under_seeds<BenchmarkRun>(benchmark.run, run_once, profile_of);
  if (seeds) {
    run.result.totals_by_seed = seeds->variation.totals_by_run;
    for (auto& [name, each] : run.result.cases) {
      for (const auto& cases : cases_by_seed) {
        each.totals_by_seed.push_back(cases.contains(name) ? cases.at(name).totals : Costs(each.totals.size()));
      }
    }
    // The output may depend on the seed, and the median's seed on the revision.
    run.result.output_hash = hash_of_parts(output_hashes);
    run.seeds = std::move(seeds);
  }
  return std::move(run);
}

}  // namespace whittle
