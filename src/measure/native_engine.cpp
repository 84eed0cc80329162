#include "measure/native_engine.h"

#include <sys/wait.h>

#include <algorithm>

#include "base/error.h"
#include "measure/native/function_answers.h"
#include "measure/native/harvester.h"
#include "measure/native/hosted_command.h"
#include "measure/native/settings.h"

namespace whittle {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto progress_interval = 250ms;
/// For a descendant that was about to end when the command did.
constexpr auto grace = 500ms;

void throw_if_refused(const raw::Header& header, const RunOptions& options) {
  const raw::Notice& failure = header.failure;
  if (failure.times == 0) return;
  if (failure.error_number == 0) throw could_not_measure("{}", failure.text.data());
  std::error_code ignored;
  const bool lacks_interpreter =
      failure.error_number == ENOENT && exists(options.directory / options.executable, ignored);
  throw Error(
      failure.error_number == ENOENT ? ExitStatus::not_found : ExitStatus::cannot_execute,
      fmt::format("cannot run {}: {}", options.command.front(),
                  lacks_interpreter
                      ? "the interpreter or loader that it names is missing; check its first line, and its line endings"
                      : errno_text(failure.error_number) + "; check that it runs by itself"));
}

/// Nothing counted is a mistake in the options, and must not pass for a fast program.
void check_something_ran(const Profile& profile, const RunOptions& options) {
  if (!options.process.empty() && profile.processes.empty()) {
    throw could_not_measure("no process named {} ran; `whittle report --by process` lists a whole run's",
                            options.process);
  }
  for (const std::string& name : options.region_functions) {
    const auto names_it = [&](const Region& region) {
      return region.name == name || region.name.ends_with("/" + name);
    };
    if (std::ranges::none_of(profile.regions, names_it)) {
      throw could_not_measure(
          "the region {} never ran; check the name with `whittle report --by symbol` on a whole run", name);
    }
  }
  if (profile.sites.empty() && options.wait_for_start) {
    throw could_not_measure("the program never asked to start counting; call WHITTLE_START() or drop --wait-for-start");
  }
}

class Supervisor {
 public:
  Supervisor(const native::SharedArena& arena, const RunOptions& options) : arena_(arena), options_(options) {}

  EngineRun run(const std::vector<std::string>& environment) {
    native::HostedCommand command(arena_, options_, environment);
    EngineRun result;
    serve_until([&] {
      result.timed_out = options_.timeout && Clock::now() - started_ >= *options_.timeout && !command.has_ended();
      return command.has_ended() || result.timed_out;
    });
    if (result.timed_out) command.kill();
    const int status = command.wait();
    const Clock::time_point patience_ends = Clock::now() + grace;
    serve_until([&] { return !harvester_.any_alive() || Clock::now() >= patience_ends; });
    arena_.header().launcher_gone = 1;
    throw_if_refused(arena_.header(), options_);

    result.profile.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result.profile.exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    result.profile.warnings.assign(answers_.warnings().begin(), answers_.warnings().end());
    harvester_.finish(result);
    if (answers_.may_have_missed_a_region()) result.profile.complete = false;
    return result;
  }

 private:
  template <typename Condition>
  void serve_until(Condition is_over) {
    raw::Header& header = arena_.header();
    for (uint32_t rings = header.doorbell; !is_over(); rings = header.doorbell) {
      answers_.answer_if_asked();
      harvester_.harvest_finished();
      if (options_.on_progress && Clock::now() - last_progress_ >= progress_interval) {
        options_.on_progress(harvester_.instructions_so_far());
        last_progress_ = Clock::now();
      }
      native::wait_on(header.doorbell, rings, 50);
    }
  }

  const native::SharedArena& arena_;
  const RunOptions& options_;
  native::Harvester harvester_{arena_};
  native::FunctionAnswers answers_{arena_, options_};
  const Clock::time_point started_ = Clock::now();
  Clock::time_point last_progress_ = started_;
};

}  // namespace

EngineRun run_native_engine(const RunOptions& options, const std::vector<std::string>& environment) {
  const native::SharedArena arena;
  raw::Settings& settings = arena.header().settings = native::settings_for(options);
  const raw::CpuModel wanted = settings.cpu;
  EngineRun run = Supervisor(arena, options).run(environment);
  if (!run.timed_out) check_something_ran(run.profile, options);

  run.profile.conditions.engine = "native";
  run.profile.conditions.cpu = native::cpu_name(settings.cpu);
  if (settings.cpu != wanted) {
    run.profile.warnings.push_back(
        fmt::format("this machine falls short of {}, so the program saw {}; counts differ from other machines'",
                    native::cpu_name(wanted), native::cpu_name(settings.cpu)));
  }
  return run;
}

}  // namespace whittle
