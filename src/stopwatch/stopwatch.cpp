#include "stopwatch/stopwatch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/child.h"
#include "base/error.h"
#include "stopwatch/core_affinity.h"

namespace whittle::stopwatch {
namespace {

using Obstacle = TimedRun::Obstacle;

/// Whether Ctrl-C or SIGTERM came while there was no command to pass it to.
volatile std::sig_atomic_t was_told_to_stop = 0;

/// The program is looked up for each run, since a preparation may have just built it.
std::optional<Path> locate_program(const Invocation& invocation) {
  const std::string& name = invocation.words.front();
  if (name.find('/') != std::string::npos) return name;
  return find_program(name, search_path_in(invocation.variables));
}

struct OutputEnds {
  Descriptor for_command;
  Descriptor to_drain;
};

OutputEnds open_output(const Invocation& invocation) {
  if (invocation.shows_output()) {
    const int ours = invocation.output == Invocation::Output::inherit ? STDOUT_FILENO : STDERR_FILENO;
    return {Descriptor(fcntl(ours, F_DUPFD_CLOEXEC, 0))};
  }
  if (invocation.output == Invocation::Output::file) {
    return {Descriptor(open(invocation.output_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666))};
  }
  std::array ends = {-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  return {Descriptor(ends[1]), Descriptor(ends[0])};
}

void add_resources(const rusage& resources, Usage& usage) {
  constexpr double block_bytes = 512;
  const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
  usage.user_seconds += seconds(resources.ru_utime);
  usage.system_seconds += seconds(resources.ru_stime);
  usage.peak_memory_bytes = std::max(usage.peak_memory_bytes, resources.ru_maxrss * 1024.0);
  usage.minor_faults += resources.ru_minflt;
  usage.major_faults += resources.ru_majflt;
  usage.voluntary_switches += resources.ru_nvcsw;
  usage.involuntary_switches += resources.ru_nivcsw;
  usage.storage_read_bytes += resources.ru_inblock * block_bytes;
  usage.storage_written_bytes += resources.ru_oublock * block_bytes;
}

TimedRun await_child(Child& child) {
  TimedRun timed{.ending = child.wait()};
  timed.usage.wall_seconds = std::chrono::duration<double>(child.wall_time()).count();
  add_resources(child.resources(), timed.usage);
  rusage own = {};
  getrusage(RUSAGE_SELF, &own);
  timed.memory_below_floor = child.resources().ru_maxrss <= own.ru_maxrss;
  return timed;
}

/// Waits for the orphans that this process has adopted, and charges the run with them. Otherwise their work would be
/// free, and each restart would add more of them to the core.
void collect_orphans(TimedRun& timed) {
  constexpr int pause_ms = 2;
  const auto start = std::chrono::steady_clock::now();
  const auto waited = [&] { return std::chrono::steady_clock::now() - start; };
  rusage resources = {};
  for (pid_t orphan = 0; (orphan = wait4(-1, nullptr, WNOHANG, &resources)) >= 0;) {
    if (orphan > 0) {
      add_resources(resources, timed.usage);
    } else if (timed.ending.was_stopped_from_outside() || waited() > patience_with_orphans ||
               poll(nullptr, 0, pause_ms) < 0) {  // The pause fails on Ctrl-C.
      timed.left_processes = true;
      break;
    }
  }
  timed.usage.wall_seconds += std::chrono::duration<double>(waited()).count();
}

TimedRun await_child_on_core(Child& child, int core) {
  child.await_end();
  const bool left_core = may_leave_core(child.pid(), core);
  TimedRun timed = await_child(child);
  timed.left_core = left_core;
  collect_orphans(timed);
  return timed;
}

}  // namespace

std::string failure_text(const Invocation& invocation, const TimedRun& timed) {
  const std::string cause = errno_text(timed.error_number);
  switch (timed.obstacle) {
    case Obstacle::directory:
      return fmt::format("cannot enter {}: {}", invocation.directory.string(), cause);
    case Obstacle::input:
      return fmt::format("cannot read its input {}: {}", invocation.input.string(), cause);
    case Obstacle::output:
      return fmt::format("cannot write its output {}: {}", invocation.output_file.string(), cause);
    case Obstacle::timer:
      return "cannot make a timer for its timeout; raise `ulimit -i`";
    case Obstacle::core:
      return fmt::format("cannot be pinned to a core: {}; leave out --shared-core", cause);
    case Obstacle::program:
      return fmt::format("cannot start {}: {}", invocation.words.front(), cause);
    case Obstacle::none:
      break;
  }
  return timed.ending.text("exited");
}

Stopwatch::Stopwatch(std::vector<CounterEvent> events, std::optional<int> core)
    : events_(std::move(events)),
      core_(core),
      home_(open(".", O_PATH | O_CLOEXEC)),
      null_(open("/dev/null", O_WRONLY | O_CLOEXEC)) {
  // These go to the command while one runs. Between runs they must not end us, since the cleanup is still to come.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { was_told_to_stop = 1; });
  if (core_) prctl(PR_SET_CHILD_SUBREAPER, 1);
}

TimedRun Stopwatch::run(const Invocation& invocation) {
  if (core_ && !pin_to_core(*core_)) return {Obstacle::core, errno};
  if (fchdir(home_.get()) != 0) return {Obstacle::directory, errno};
  const Descriptor input(open(invocation.input.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) return {Obstacle::input, errno};
  OutputEnds output = open_output(invocation);
  if (!output.for_command) return {Obstacle::output, errno};
  if (!invocation.directory.empty() && chdir(invocation.directory.c_str()) != 0) return {Obstacle::directory, errno};
  const std::optional<Path> program = locate_program(invocation);
  if (!program) return {Obstacle::program, ENOENT};

  const int errors = invocation.shows_output() ? STDERR_FILENO : null_.get();
  ChildPlan plan{.executable = *program,
                 .arguments = invocation.words,
                 .streams = {input.get(), output.for_command.get(), errors},
                 .timeout = invocation.timeout,
                 .takes_our_signals = true};
  if (!invocation.variables.empty()) plan.environment = with_variables(current_environment(), invocation.variables);

  const ChildCounters counters(events_);
  traffic_.start();
  std::optional<Child> child;
  try {
    child.emplace(plan);
  } catch (const Error&) {  // This may be the spawner's process, from which no exception can reach the user.
    return {Obstacle::timer};
  }
  if (child->start_failure()) return {Obstacle::program, child->start_failure()->error_number};
  // On a busy core the signal can overtake the start of a command, which the others would then have to wait for.
  if (core_ && was_told_to_stop != 0) child->kill();
  if (output.to_drain) {
    output.for_command.close();
    // Splicing, unlike reading, adds nothing to the bytes that the command is charged with.
    while (splice(output.to_drain.get(), nullptr, null_.get(), nullptr, 1 << 20, 0) > 0) {
    }
  }
  TimedRun timed = core_ ? await_child_on_core(*child, *core_) : await_child(*child);
  traffic_.read_into(timed.usage);
  counters.read_into(timed.usage);
  return timed;
}

}  // namespace whittle::stopwatch
