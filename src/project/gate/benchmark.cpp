#include "project/gate/benchmark.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/text.h"
#include "measure/measure.h"
#include "symbols/elf/elf_file.h"
#include "symbols/sizes/sizes.h"
#include "workspace/git.h"
#include "workspace/hashing.h"

namespace whittle {
namespace {

BenchmarkRun failed_because(Status status, std::string message) {
  return {.result = {.status = status, .failure = std::move(message)}};
}

LoadedSizes artifact_sizes(const std::vector<std::string>& artifacts, const Path& root) {
  LoadedSizes sum;
  for (const std::string& artifact : artifacts) {
    try {
      const LoadedSizes sizes = loaded_sizes(root / artifact);
      sum = {sum.text + sizes.text, sum.data + sizes.data, sum.bss + sizes.bss};
    } catch (const Error&) {  // Not compiled code: all of it is data.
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

void describe_objects(const Profile& profile, const BenchmarkPlace& place, Result& result) {
  for (const Object& object : profile.objects) {
    if (!object.path.starts_with('/')) continue;
    const bool was_built = !place.built.empty() && is_inside(object.path, place.built);
    const bool is_ours = was_built || is_inside(object.path, place.root);
    if (!was_built) {
      const Path name = is_ours ? Path(object.path).lexically_relative(place.root) : Path(object.path);
      result.outside_files.emplace(name, hash_of_stable_file(object.path));
    }
    if (object.kind != ObjectKind::system) {
      const std::string_view name = &object == profile.objects.data() ? "" : object_name(object);
      result.compilations.emplace(name.substr(0, name.find(".so")), compilation_of(object));
    }
    if (is_ours && !result.size) result.size = object.sizes;
  }
}

/// Why a run that ended well has no count to compare; empty where it has one.
std::string reason_to_doubt(const Profile& profile, const RunOptions& options) {
  std::string reason;
  if (!profile.complete) {
    reason = "the benchmark was not counted completely";
  } else if (const Costs totals = profile.totals(); totals.empty() || totals.front() == 0) {
    reason = !options.region_functions.empty() ? "the benchmark never entered its region"
             : options.settings.wait_for_start ? "the benchmark never asked to start counting"
                                               : "no process of the benchmark was counted";
  } else {
    return {};
  }
  for (const std::string& warning : profile.warnings) reason += "\n  " + warning;
  return reason;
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

  auto [profile, timed_out, compressed_texts] = measure(options);
  if (timed_out || profile.exit_status != 0) {
    const Ending ending{profile.exit_status, profile.signal, timed_out ? options.timeout : std::nullopt};
    const std::string log = output.tail(500) + '\n' + errors.tail();
    return failed_run(Status::run_failed, describe_failure("the benchmark", ending, log));
  }
  if (std::string reason = reason_to_doubt(profile, options); !reason.empty()) {
    return failed_because(Status::run_failed, std::move(reason));
  }
  Result result{.events = profile.events,
                .totals = profile.totals(),
                .output_hash = output.hash_ignoring(place.built.empty() ? place.root : place.built)};
  describe_objects(profile, place, result);
  return {std::move(result), std::move(profile)};
}

BenchmarkRun try_to_count(const Benchmark& benchmark, const BenchmarkPlace& place) {
  try {
    return count_benchmark(benchmark, place);
  } catch (const Error& error) {
    if (error.status() == ExitStatus::bad_input) throw;  // It would be the same for every revision.
    BenchmarkRun run = failed_because(Status::run_failed, error.what());
    const std::string& program = benchmark.run.command.front();
    const bool is_missing = program.find('/') != std::string::npos && !std::filesystem::exists(place.root / program);
    run.worth_keeping = is_missing || !benchmark.run.region_functions.empty();
    return run;
  }
}

}  // namespace

BenchmarkRun failed_run(Status status, const CommandFailure& failure) {
  const Ending& ending = failure.ending;
  return {.result = {.status = ending.timed_out() ? Status::timeout : status,
                     .failure = failure.message,
                     .timeout_ms = ending.timed_out() ? ending.timeout_reached->count() : 0},
          .worth_keeping = !ending.was_stopped_from_outside()};
}

BenchmarkRun run_benchmark(const Benchmark& benchmark, const BenchmarkPlace& place) {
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

}  // namespace whittle
