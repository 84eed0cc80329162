#include "stopwatch/launch.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>

#include "base/child_setup.h"
#include "base/error.h"
#include "base/process.h"

namespace whittle::timing {
namespace {

using Steady = std::chrono::steady_clock;
using Obstacle = Outcome::Obstacle;

constexpr std::array forwarded_signals = {SIGINT, SIGTERM, SIGALRM};

std::atomic<pid_t> signal_target = 0;  ///< As kill(2) takes it: negative for a group.
std::atomic<bool> alarm_rang = false;

void forward_signal(int signal) {
  if (signal == SIGALRM) alarm_rang = true;
  if (const pid_t target = signal_target; target != 0) kill(target, signal == SIGALRM ? SIGKILL : signal);
}

void set_alarm(std::chrono::milliseconds delay) {
  const itimerval timer = {.it_value = {.tv_sec = delay.count() / 1000, .tv_usec = delay.count() % 1000 * 1000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// What the child needs, and what it tells us: it shares our memory until it execs.
struct Birth {
  const char* program = nullptr;
  char* const* arguments = nullptr;
  char* const* environment = nullptr;
  std::array<int, 3> streams = {};
  bool own_group = false;
  sigset_t signal_mask = {};
  Steady::time_point start;
  int exec_error = 0;
};

int become_command(void* argument) {
  Birth& birth = *static_cast<Birth*>(argument);
  for (int stream = 0; stream < 3; ++stream) dup2(birth.streams[stream], stream);
  if (birth.own_group) setpgid(0, 0);
  sigprocmask(SIG_SETMASK, &birth.signal_mask, nullptr);
  birth.start = Steady::now();  // As late as can be: making the process is our cost, not the command's.
  execve(birth.program, birth.arguments, birth.environment);
  birth.exec_error = errno;
  _exit(127);
}

/// Signals wait until there is a child to forward them to.
pid_t start_child(Birth& birth) {
  alignas(16) static std::array<char, 64 * 1024> stack;
  sigset_t forwarded;
  sigemptyset(&forwarded);
  for (const int signal : forwarded_signals) sigaddset(&forwarded, signal);
  sigprocmask(SIG_BLOCK, &forwarded, &birth.signal_mask);
  const pid_t child = clone(become_command, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &birth);
  if (child > 0) signal_target = birth.own_group ? -child : child;
  sigprocmask(SIG_SETMASK, &birth.signal_mask, nullptr);
  return child;
}

/// Looked up for each run, since a preparation may have just built it.
std::optional<Path> locate_program(const Launch& launch) {
  const std::string& name = launch.words.front();
  if (name.find('/') != std::string::npos) return name;
  std::optional<std::string_view> search_path;
  for (const std::string_view variable : launch.variables) {
    if (variable.starts_with("PATH=")) search_path = variable.substr(variable.find('=') + 1);
  }
  return find_program(name, search_path);
}

struct OutputEnds {
  Descriptor for_command;
  Descriptor to_drain;
};

OutputEnds open_output(const Launch& launch) {
  if (launch.shows_output()) {
    const int ours = launch.output == Launch::Output::inherit ? STDOUT_FILENO : STDERR_FILENO;
    return {Descriptor(fcntl(ours, F_DUPFD_CLOEXEC, 0))};
  }
  if (launch.output == Launch::Output::file) {
    return {Descriptor(open(launch.output_file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666))};
  }
  std::array ends = {-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  return {Descriptor(ends[1]), Descriptor(ends[0])};
}

void record_resources(const rusage& resources, Usage& usage) {
  constexpr double block_bytes = 512;
  const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
  usage.user_seconds = seconds(resources.ru_utime);
  usage.system_seconds = seconds(resources.ru_stime);
  usage.peak_memory_bytes = resources.ru_maxrss * 1024.0;
  usage.minor_faults = resources.ru_minflt;
  usage.major_faults = resources.ru_majflt;
  usage.voluntary_switches = resources.ru_nvcsw;
  usage.involuntary_switches = resources.ru_nivcsw;
  usage.storage_read_bytes = resources.ru_inblock * block_bytes;
  usage.storage_written_bytes = resources.ru_oublock * block_bytes;
}

Outcome await_child(pid_t child, Steady::time_point start) {
  int status = 0;
  rusage resources = {};
  wait4(child, &status, 0, &resources);
  Outcome outcome;
  outcome.usage.wall_seconds = std::chrono::duration<double>(Steady::now() - start).count();
  signal_target = 0;
  record_resources(resources, outcome.usage);
  rusage own = {};
  getrusage(RUSAGE_SELF, &own);
  outcome.memory_below_floor = resources.ru_maxrss <= own.ru_maxrss;
  outcome.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return outcome;
}

}  // namespace

std::string describe_failure(const Launch& launch, const Outcome& outcome) {
  const std::string cause = errno_text(outcome.error_number);
  switch (outcome.obstacle) {
    case Obstacle::directory:
      return fmt::format("cannot enter {}: {}", launch.directory.string(), cause);
    case Obstacle::input:
      return fmt::format("cannot read its input {}: {}", launch.input.string(), cause);
    case Obstacle::output:
      return fmt::format("cannot write its output {}: {}", launch.output_file.string(), cause);
    case Obstacle::program:
      return fmt::format("cannot start {}: {}", launch.words.front(), cause);
    case Obstacle::none:
      break;
  }
  if (outcome.timed_out) return fmt::format("ran past its timeout of {} s", launch.timeout->count() / 1e3);
  if (outcome.signal != 0)
    return fmt::format("was killed by signal {} ({})", outcome.signal, strsignal(outcome.signal));
  return fmt::format("exited with status {}", outcome.exit_code);
}

Stopwatch::Stopwatch(std::vector<CounterEvent> events)
    : events_(std::move(events)), home_(open(".", O_PATH | O_CLOEXEC)), null_(open("/dev/null", O_WRONLY | O_CLOEXEC)) {
  struct sigaction action = {};
  action.sa_handler = forward_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : forwarded_signals) sigaction(signal, &action, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // If it came to us ignored, there would be no child to wait for.
}

Outcome Stopwatch::run(const Launch& launch) {
  if (fchdir(home_.get()) != 0) return {Obstacle::directory, errno};
  const Descriptor input(open(launch.input.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) return {Obstacle::input, errno};
  OutputEnds output = open_output(launch);
  if (!output.for_command) return {Obstacle::output, errno};
  if (!launch.directory.empty() && chdir(launch.directory.c_str()) != 0) return {Obstacle::directory, errno};
  const std::optional<Path> program = locate_program(launch);
  if (!program) return {Obstacle::program, ENOENT};

  std::vector<std::string> variables;
  if (!launch.variables.empty()) variables = with_variables(current_environment(), launch.variables);
  const std::vector<char*> environment = as_c_strings(variables);
  const std::vector<char*> arguments = as_c_strings(launch.words);
  const int errors = launch.shows_output() ? STDERR_FILENO : null_.get();
  Birth birth{.program = program->c_str(),
              .arguments = arguments.data(),
              .environment = variables.empty() ? environ : environment.data(),
              .streams = {input.get(), output.for_command.get(), errors},
              .own_group = launch.timeout.has_value()};

  const ChildCounters counters(events_);
  traffic_.start();
  const pid_t child = start_child(birth);
  if (child < 0) return {Obstacle::program, errno};
  alarm_rang = false;
  if (launch.timeout) set_alarm(*launch.timeout);
  if (output.to_drain) {
    output.for_command.close();
    // Splicing, unlike reading, adds nothing to the bytes that the command is charged with.
    while (splice(output.to_drain.get(), nullptr, null_.get(), nullptr, 1 << 20, 0) > 0) {
    }
  }
  Outcome outcome = await_child(child, birth.start);
  if (launch.timeout) set_alarm({});
  if (birth.exec_error != 0) return {Obstacle::program, birth.exec_error};
  outcome.timed_out = launch.timeout && alarm_rang;
  traffic_.read_into(outcome.usage);
  counters.read_into(outcome.usage);
  return outcome;
}

}  // namespace whittle::timing
