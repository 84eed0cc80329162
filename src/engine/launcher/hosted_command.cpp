#include "engine/launcher/hosted_command.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "engine/protocol/handover.h"

namespace whittle::launcher {
namespace {

/// The first of the runtime's two descriptors: past the program's limit where that is low, and anyway out of its way.
int hidden_descriptor() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  constexpr rlim_t usual_limit = 1024;
  const bool fits_above = limit.rlim_cur <= usual_limit && limit.rlim_cur + 2 <= limit.rlim_max;
  return static_cast<int>(fits_above ? limit.rlim_cur : std::min(limit.rlim_cur, usual_limit) - 2);
}

ChildPlan runtime_plan(const SharedArena& arena, const Job& job, const RuntimeFile& runtime,
                       const SignalWitness& witness) {
  const int hidden = hidden_descriptor();
  std::vector<std::string> arguments = protocol::Handover{hidden, arena.header().spaces++}.arguments(job.executable);
  arguments.insert(arguments.end(), job.command.begin(), job.command.end());
  return {.executable = hidden + 1,
          .arguments = std::move(arguments),
          .environment = job.environment,
          .directory = job.directory,
          .streams = {job.input, job.output, job.errors},
          .extra_descriptors = {{arena.descriptor(), hidden}, {runtime.descriptor(), hidden + 1}},
          .timeout = job.timeout,
          .takes_our_signals = !job.timeout,
          .witness = job.timeout ? nullptr : &witness};
}

}  // namespace

// If the command has not taken its signal by the end of the pause, the kernel merges ours with it.
bool HostedCommand::Witness::has_seen(int signal, pid_t sender) const {
  using namespace std::chrono;
  std::this_thread::sleep_for(20ms);
  const protocol::SentSignal last = header.sent_signals[signal];
  const auto now = static_cast<uint32_t>(duration_cast<milliseconds>(steady_clock::now().time_since_epoch()).count());
  return last.sender == sender && milliseconds(now - last.milliseconds) < 250ms;
}

HostedCommand::HostedCommand(const SharedArena& arena, const Job& job)
    : arena_(arena), witness_(arena.header()), child_(runtime_plan(arena, job, runtime_, witness_)) {
  if (const std::optional<StartFailure>& failure = child_.start_failure()) {
    const bool came_to_exec =
        failure->process_was_made && (job.directory.empty() || access(job.directory.c_str(), X_OK) == 0);
    if (came_to_exec) runtime_.throw_if_it_caused(failure->error_number);
    throw could_not_measure("cannot start the engine for {}{}: {}", job.command.front(), place_text(job.directory),
                            errno_text(failure->error_number));
  }
  // The launcher sleeps on the doorbell, and no one call waits for both that and a process.
  watcher_ = std::thread([this, &doorbell = arena.header().doorbell] {
    child_.await_end();
    ended_ = true;
    ++doorbell;
    wake_all(doorbell);
  });
}

HostedCommand::~HostedCommand() {
  if (!watcher_.joinable()) return;
  child_.kill();
  watcher_.join();
}

Ending HostedCommand::wait() {
  watcher_.join();
  const Ending ending = child_.wait();
  // Until the first runtime has given a sign, an ending says nothing about the program.
  const bool has_started = arena_.header().processes != 0 || arena_.header().failure.times != 0;
  const bool was_stopped = ending.timed_out() || (ending.signal != 0 && ending.was_stopped_from_outside());
  if (!has_started && !was_stopped) throw runtime_.early_end(ending);
  return ending;
}

}  // namespace whittle::launcher
