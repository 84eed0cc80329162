#include "measure/native_engine.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/ending.h"
#include "base/error.h"
#include "base/glob.h"
#include "engine/launcher/launcher.h"
#include "measure/engine_settings.h"
#include "measure/function_starts.h"
#include "measure/harnesses/go_sources.h"
#include "measure/harnesses/harness_command.h"
#include "measure/harnesses/harness_results.h"
#include "measure/script_runs.h"
#include "symbols/naming/script_functions.h"
#include "symbols/naming/symboliser.h"

namespace whittle {
namespace {

/// The complaint about a process, region or start that the options name and the run never reached.
std::optional<std::string> what_never_ran(const EngineRun& run, const RunOptions& options,
                                          const FunctionStarts& functions) {
  const Profile& profile = run.profile;
  if (!options.process.empty() && profile.processes.empty()) {
    return fmt::format("no process named {} ran; `whittle report --by process` lists a whole run's", options.process);
  }
  for (const std::string& name : options.region_functions) {
    const auto names_it = [&](const Region& region) {
      return matches_glob(name, region.name) || matches_glob("*/" + name, region.name);
    };
    if (std::ranges::none_of(profile.regions, names_it)) {
      if (const std::set<std::string> reasons = functions.blind_spots(name); !reasons.empty()) {
        return fmt::format("the region {} was not seen to run: {}{}", name, fmt::join(reasons, "\n"),
                           why_script_region_was_missed(run, options, name));
      }
      return fmt::format("the region {} never ran; check the name with `whittle report --by symbol` on a whole run{}",
                         name, why_script_region_was_missed(run, options, name));
    }
  }
  if (profile.sites.empty() && options.settings.wait_for_start) {
    return "the program never asked to start counting; call WHITTLE_START() or drop --wait-for-start";
  }
  return std::nullopt;
}

/// A region's name is known only when it begins, so one that has the very name of a pattern cannot keep others out.
void warn_of_wider_patterns(Profile& profile, const RunOptions& options) {
  for (const std::string& pattern : options.region_functions) {
    const auto is_other_match = [&](const Region& region) {
      return region.name != pattern && !region.name.starts_with(pattern + '/') && matches_glob(pattern, region.name);
    };
    const auto other = std::ranges::find_if(profile.regions, is_other_match);
    if (other == profile.regions.end() || std::ranges::count(profile.regions, pattern, &Region::name) == 0) continue;
    profile.warnings.push_back(fmt::format(
        "--region {0} is a pattern, and also counts {1}; for the region {0} alone, use --case in the report", pattern,
        other->name));
  }
}

/// A run in which nothing was counted must not pass for a fast program.
void check_something_ran(const EngineRun& run, const RunOptions& options, const FunctionStarts& functions) {
  const Profile& profile = run.profile;
  std::optional<std::string> complaint = what_never_ran(run, options, functions);
  if (!complaint) return;
  if (!profile.complete && !profile.warnings.empty()) {
    *complaint += fmt::format("\nIt may be in what was not counted: {}", fmt::join(profile.warnings, "\n"));
  }
  // A program that was killed, for lack of memory say, may get further another time.
  const bool was_stopped = Ending{profile.exit_status, profile.signal}.was_stopped_from_outside();
  throw Error(was_stopped ? ErrorKind::could_not_measure : ErrorKind::uncountable, *complaint);
}

std::optional<Path> wanted_switch_log() {
  const char* const file = std::getenv("WHITTLE_SWITCHES");
  return file == nullptr || *file == '\0' ? std::nullopt : std::optional<Path>(file);
}

}  // namespace

const bool has_native_engine = true;

Measurement run_native_engine(RunOptions options, Environment environment) {
  prepare_for_harness(options, environment);
  if (options.settings.script_functions) ask_for_script_functions(environment);
  const bool has_harness = options.settings.harness != protocol::Harness::none;
  Symboliser symboliser(options.directory, options.executable, !options.no_source, options.source_map);
  FunctionStarts functions(options);
  EngineRun run = launcher::run({.settings = settings_for(options),
                                 .command = options.command,
                                 .executable = options.executable,
                                 .directory = options.directory,
                                 .environment = environment,
                                 .input = options.input,
                                 .output = options.output,
                                 .errors = options.errors,
                                 .timeout = options.timeout,
                                 .on_progress = options.on_progress,
                                 .switch_log = wanted_switch_log()},
                                functions);
  Profile& profile = run.profile;
  if (!run.timed_out && has_harness) check_benchmarks(run, options);
  if (!run.timed_out) check_something_ran(run, options, functions);
  warn_of_wider_patterns(profile, options);
  const std::set<std::string> missed_allocators = functions.missed_allocators(profile);
  std::set<std::string> warnings = functions.warnings();
  warnings.insert(missed_allocators.begin(), missed_allocators.end());
  profile.warnings.insert(profile.warnings.begin(), warnings.begin(), warnings.end());
  if (functions.may_have_missed_a_region() || !missed_allocators.empty()) {
    profile.complete = false;
    profile.mark_unrepeatable("it was not counted completely");
  }

  number_namesakes(run.generated_symbols);
  CompressedTexts texts = symboliser.finish(profile, run.generated_symbols, std::move(run.held_files));
  check_script_functions(run, options);
  if (options.settings.harness == protocol::Harness::go)
    warn_of_divided_iterations(profile, options.settings.iterations);
  if (!has_harness) warn_of_unfollowed_harness(profile, options);
  return {std::move(profile), run.timed_out, std::move(texts)};
}

}  // namespace whittle
