#include "measure/measure.h"

#include "base/error.h"
#include "measure/cachegrind_engine.h"
#include "measure/environment.h"
#include "measure/native_engine.h"
#include "measure/option_table.h"
#include "symbols/naming/build_warnings.h"
#include "symbols/naming/snapshot.h"

namespace whittle {
namespace {

Measurement measure_with_cachegrind(const RunOptions& options, const Environment& environment) {
  Measurement measurement = run_cachegrind_engine(options, environment);
  measurement.profile.repeatable = false;
  describe_program(measurement.profile, options.directory / options.executable);
  if (!options.no_source) {
    std::error_code error;
    const Path program = std::filesystem::canonical(options.directory / options.executable, error);
    const SourceOrigin origin{.built = std::filesystem::last_write_time(program, error),
                              .binary_folders = {program.parent_path()}};
    Snapshot(options.directory, options.source_map)
        .take(measurement.profile, std::vector(measurement.profile.files.size(), origin));
  }
  return measurement;
}

}  // namespace

Engine resolve_engine(std::optional<Engine> requested) {
  return requested.value_or(has_native_engine ? Engine::native : Engine::cachegrind);
}

Measurement measure(const RunOptions& given) {
  const auto started = std::chrono::system_clock::now();
  const PreparedCommand prepared = prepare_command(given);
  RunOptions options = given;
  options.executable = prepared.executable;

  Measurement measurement = resolve_engine(options.engine) == Engine::native
                                ? run_native_engine(options, prepared.environment)
                                : measure_with_cachegrind(options, prepared.environment);
  Profile& profile = measurement.profile;
  profile.command = options.command;
  std::error_code error;
  profile.directory = std::filesystem::canonical(options.directory / ".", error);
  profile.started_unix_seconds = std::chrono::system_clock::to_time_t(started);
  profile.conditions.environment_hash = environment_hash(prepared.environment);
  profile.conditions.options = shaping_options(options);
  return measurement;
}

}  // namespace whittle
