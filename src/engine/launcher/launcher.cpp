#include "engine/launcher/launcher.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "engine/launcher/code_store.h"
#include "engine/launcher/damage.h"
#include "engine/launcher/deadlock.h"
#include "engine/launcher/function_answers.h"
#include "engine/launcher/harvester.h"
#include "engine/launcher/host_cpu.h"
#include "engine/launcher/hosted_command.h"
#include "engine/launcher/path_answers.h"
#include "engine/launcher/switch_log.h"

namespace whittle::launcher {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto progress_interval = 250ms;
/// For a descendant that was about to end when the command did.
constexpr auto grace = 500ms;

void throw_if_refused(const protocol::Header& header, const Job& job) {
  const protocol::Notice& failure = header.failure;
  if (failure.times == 0) return;
  if (failure.error_number == 0) throw could_not_measure("{}", copy_of_text(failure.text));
  std::error_code ignored;
  const bool lacks_interpreter = failure.error_number == ENOENT && exists(job.directory / job.executable, ignored);
  throw Error(
      failure.error_number == ENOENT ? ErrorKind::not_found : ErrorKind::cannot_execute,
      fmt::format("cannot run {}: {}", job.command.front(),
                  lacks_interpreter
                      ? "the interpreter or loader that it names is missing; check its first line, and its line endings"
                      : errno_text(failure.error_number) + "; check that it runs by itself"));
}

class Supervisor {
 public:
  Supervisor(const SharedArena& arena, const Job& job, FunctionFinder& functions)
      : arena_(arena), job_(job), answers_(arena, functions) {}

  EngineRun run() {
    if (job_.valgrind.tool != protocol::ValgrindTool::none) harvester_.keep_stretches();
    HostedCommand command(arena_, job_);
    EngineRun result;
    serve_until([&] { return command.has_ended(); });
    const Ending ending = command.wait();
    const Clock::time_point patience_ends = Clock::now() + grace;
    serve_until([&] { return !harvester_.any_alive() || Clock::now() >= patience_ends; });
    arena_.header().launcher_gone = 1;
    // Each runtime that started after such damage would have counted in another way.
    require_intact(arena_.header().settings == job_.settings, "the settings");
    require_intact(arena_.header().valgrind == job_.valgrind, "the settings");
    store_.check_listing();
    if (job_.switch_log) {
      stream_file_atomically(*job_.switch_log, [&](const TextSink& sink) { write_switch_log(arena_, sink); });
    }
    throw_if_refused(arena_.header(), job_);

    result.timed_out = ending.timed_out();
    result.profile.signal = ending.signal;
    result.profile.exit_status = ending.status;
    harvester_.finish(result);
    store_.save();
    return result;
  }

 private:
  template <typename Condition>
  void serve_until(Condition is_over) {
    protocol::Header& header = arena_.header();
    for (uint32_t rings = header.doorbell; !is_over(); rings = header.doorbell) {
      answers_.answer_if_asked();
      answer_path_query(arena_);
      // A process that has ended may teach the store what the next one asks for, so it is harvested first.
      const std::vector<size_t> askers = store_.slots_with_queries();
      harvester_.harvest_finished();
      store_.withdraw_outgrown_pieces();
      for (const size_t slot : askers) store_.answer_query_in(slot);
      if (const auto news = deadlock_.news(header, Clock::now())) write_all(STDERR_FILENO, *news);
      if (job_.on_progress && Clock::now() - last_progress_ >= progress_interval) {
        job_.on_progress(harvester_.instructions_so_far());
        last_progress_ = Clock::now();
      }
      wait_on(header.doorbell, rings, 50);
    }
  }

  const SharedArena& arena_;
  const Job& job_;
  Harvester harvester_{arena_, job_.settings};
  FunctionAnswers answers_;
  CodeStore store_{arena_, job_.settings, harvester_.shelves(), answers_};
  DeadlockWatch deadlock_;
  Clock::time_point last_progress_ = Clock::now();
};

EngineRun supervise(const SharedArena& arena, const Job& job, FunctionFinder& functions) {
  try {
    return Supervisor(arena, job, functions).run();
  } catch (const MalformedBytes& damage) {
    throw could_not_measure(
        "the program has written over the engine's counts ({}); look for a stray store in it, with AddressSanitizer or "
        "Valgrind",
        damage.what());
  }
}

}  // namespace

EngineRun run(Job job, FunctionFinder& functions) {
  protocol::Settings& settings = job.settings;
  const protocol::CpuModel wanted = settings.cpu;
  settings.host = examine_host();
  settings.cpu = settings.host.nearest_to(wanted);
  settings.logs_switches = job.switch_log.has_value();
  if (job.switch_log) check_writable(*job.switch_log);

  const SharedArena arena;
  arena.header().settings = settings;
  arena.header().valgrind = job.valgrind;
  EngineRun run = supervise(arena, job, functions);
  run.profile.conditions.engine = "native";
  run.profile.conditions.cpu = row_of(settings.cpu).name;
  if (settings.cpu != wanted) {
    run.profile.warnings.push_back(
        fmt::format("this machine falls short of {}, so the program saw {}; counts differ from other machines'",
                    row_of(wanted).name, row_of(settings.cpu).name));
  }
  return run;
}

}  // namespace whittle::launcher
