#include "engine/launcher/hosted_command.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/child_setup.h"
#include "base/error.h"
#include "engine/protocol/handover.h"

namespace whittle::launcher {
namespace {

/// Only one command at a time gets whittle's signals.
std::atomic<pid_t> signalled_command = 0;

Descriptor open_runtime() {
  std::error_code error;
  const Path folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  for (const Path& path : {folder / "whittle-runtime", folder / "../libexec/whittle/whittle-runtime"}) {
    if (Descriptor runtime(open(path.c_str(), O_PATH | O_CLOEXEC)); runtime) return runtime;
  }
  throw could_not_measure("whittle-runtime is in neither {0} nor {0}/../libexec/whittle; install whittle again",
                          folder.string());
}

/// The first of the runtime's two descriptors: past the program's limit where that is low, and anyway out of its way.
int hidden_descriptor(const rlimit& limit) {
  constexpr rlim_t usual_limit = 1024;
  const bool fits_above = limit.rlim_cur <= usual_limit && limit.rlim_cur + 2 <= limit.rlim_max;
  return static_cast<int>(fits_above ? limit.rlim_cur : std::min(limit.rlim_cur, usual_limit) - 2);
}

/// None where the command keeps our own stream of that number.
Descriptor redirection(int stream, int number) { return stream == number ? Descriptor() : copy_for_child(stream); }

struct RuntimeStart {
  ChildSetup setup;
  int arena;
  Descriptor runtime = open_runtime();
  rlimit limit{};
  std::vector<char*> words;
  std::vector<char*> variables;
  int error = 0;

  /// In the child of a `vfork`: nothing but system calls.
  [[noreturn]] void become_runtime() {
    const int hidden = hidden_descriptor(limit);
    const rlimit raised{std::max<rlim_t>(limit.rlim_cur, hidden + 2), limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
    dup2(arena, hidden);
    dup2(runtime.get(), hidden + 1);
    setrlimit(RLIMIT_NOFILE, &limit);
    if (setup.apply()) fexecve(hidden + 1, words.data(), variables.data());
    error = errno;
    _exit(127);
  }

  [[gnu::noinline]] pid_t start() {
    const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): posix_spawn can set no limit or death signal.
    if (child == 0) become_runtime();
    if (child < 0) error = errno;
    return child;
  }
};

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  // What the terminal sends has reached the command already.
  if (info->si_code != SI_KERNEL && info->si_pid != signalled_command && signalled_command != 0)
    kill(signalled_command, signal);
}

}  // namespace

HostedCommand::HostedCommand(const SharedArena& arena, const Job& job) : has_own_group_(job.timeout.has_value()) {
  const std::array streams{redirection(job.input, 0), redirection(job.output, 1), redirection(job.errors, 2)};
  RuntimeStart launch{{{streams[0].get(), streams[1].get(), streams[2].get()}, job.directory, has_own_group_},
                      arena.descriptor()};
  getrlimit(RLIMIT_NOFILE, &launch.limit);
  std::vector<std::string> words =
      protocol::runtime_arguments(hidden_descriptor(launch.limit), arena.header().spaces++, job.executable);
  words.insert(words.end(), job.command.begin(), job.command.end());
  std::vector<std::string> variables = job.environment;
  for (std::string& variable : variables) variable.insert(0, 1, protocol::variable_mark);
  launch.words = as_c_strings(words);
  launch.variables = as_c_strings(variables);

  pid_ = launch.start();
  if (launch.error != 0) {
    if (pid_ > 0) waitpid(pid_, nullptr, 0);
    throw could_not_measure("cannot start the engine for {}{}: {}", job.command.front(), launch.setup.place(),
                            errno_text(launch.error));
  }
  if (has_own_group_) {
    group_.emplace(pid_);
  } else {
    forward_signals();
  }
  watcher_ = std::thread([this, &doorbell = arena.header().doorbell] {
    siginfo_t ending{};
    TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &ending, WEXITED | WNOWAIT));
    ended_ = true;
    ++doorbell;
    wake_all(doorbell);
  });
}

HostedCommand::~HostedCommand() {
  if (status_) return;
  kill();
  wait();
}

void HostedCommand::forward_signals() {
  if (pid_t no_number = 0; !signalled_command.compare_exchange_strong(no_number, pid_)) return;
  struct sigaction forwarding{};
  forwarding.sa_sigaction = pass_on;
  forwarding.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    sigaction(signal, &forwarding, &earlier_actions_.emplace_back(signal, forwarding).second);
  }
}

void HostedCommand::kill() const { ::kill(has_own_group_ ? -pid_ : pid_, SIGKILL); }

int HostedCommand::wait() {
  watcher_.join();
  for (const auto& [signal, action] : earlier_actions_) sigaction(signal, &action, nullptr);
  if (!earlier_actions_.empty()) signalled_command = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status_.emplace(), 0));
  return *status_;
}

}  // namespace whittle::launcher
