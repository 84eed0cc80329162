#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "base/child_setup.h"
#include "base/error.h"
#include "base/process_group.h"

namespace whittle {
namespace {

Descriptor stream_for_child(int choice) {
  if (choice != null_stream) return copy_for_child(choice);
  return copy_for_child(Descriptor(open("/dev/null", O_RDWR | O_CLOEXEC)).get());
}

/// A file in memory rather than a pipe, so that neither side waits for the other.
Descriptor stream_holding(std::string_view text) {
  Descriptor file = copy_for_child(Descriptor(memfd_create("input", MFD_CLOEXEC)).get());
  if (!write_all(file.get(), text)) throw could_not_measure("cannot pass input to a child process: {}", errno_text());
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{-1, -1};
  [[maybe_unused]] const int made = pipe2(ends.data(), O_CLOEXEC);  // A failure is reported by the copy.
  const Pipe original{Descriptor(ends[0]), Descriptor(ends[1])};
  return {copy_for_child(original.reader.get()), copy_for_child(original.writer.get())};
}

/// An output stream; only a captured one has a reader.
Pipe output_for_child(int choice) {
  if (choice != captured_stream) return {.writer = stream_for_child(choice)};
  Pipe pipe = make_pipe();
  fcntl(pipe.reader.get(), F_SETFL, O_NONBLOCK);
  return pipe;
}

/// Takes what a full pipe can hold, and no more: the writer may never stop.
void collect(Descriptor& reader, std::string& text) {
  std::array<char, 65536> buffer;
  for (int round = 0; reader && round < 16; ++round) {
    const ssize_t got = read(reader.get(), buffer.data(), buffer.size());
    if (got == 0) reader.close();
    if (got <= 0) return;
    text.append(buffer.data(), static_cast<size_t>(got));
  }
}

Path executable_for(const std::string& name, const std::vector<std::string>& environment) {
  if (name.find('/') != std::string::npos) return name;
  const auto path = std::ranges::find_if(environment, [](const auto& entry) { return entry.starts_with("PATH="); });
  const auto found = path == environment.end() ? find_program(name) : find_program(name, path->substr(5));
  if (!found) throw Error(ErrorKind::not_found, fmt::format("cannot find {}; install it or add it to PATH", name));
  return *found;
}

pid_t start_child(const std::vector<std::string>& command, const ProcessOptions& options, std::array<int, 3> streams) {
  const std::vector<std::string> environment = options.environment ? *options.environment : current_environment();
  const Path executable = executable_for(command.at(0), environment);
  const std::vector<char*> arguments = as_c_strings(command);
  const std::vector<char*> variables = as_c_strings(environment);
  const ChildSetup setup(streams, options.directory, options.timeout.has_value());
  Pipe failure = make_pipe();

  const pid_t child = fork();
  if (child < 0) throw could_not_measure("cannot start {}: {}", command[0], errno_text());
  if (child == 0) {  // Other threads may hold locks: nothing but system calls from here on.
    if (setup.apply()) execve(executable.c_str(), arguments.data(), variables.data());
    const int cause = errno;
    [[maybe_unused]] const ssize_t written = write(failure.writer.get(), &cause, sizeof cause);
    _exit(127);
  }

  failure.writer.close();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(read(failure.reader.get(), &cause, sizeof cause)) <= 0) return child;
  waitpid(child, nullptr, 0);
  throw Error(cause == ENOENT ? ErrorKind::not_found : ErrorKind::cannot_execute,
              fmt::format("cannot run {}{}: {}; check the path", command[0], setup.place(), errno_text(cause)));
}

/// Leaves the child to be reaped.
bool has_ended(pid_t child) {
  siginfo_t ending{};
  return waitid(P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, const ProcessOptions& options) {
  const Descriptor input = options.input_text ? stream_holding(*options.input_text) : stream_for_child(options.input);
  Pipe output = output_for_child(options.output);
  Pipe errors = output_for_child(options.errors == same_as_output ? output.writer.get() : options.errors);
  const pid_t child = start_child(command, options, {input.get(), output.writer.get(), errors.writer.get()});
  std::optional<DiesWithUs> group;
  if (options.timeout) group.emplace(child);
  output.writer.close();
  errors.writer.close();

  ProcessResult result;
  const auto started = std::chrono::steady_clock::now();
  const Descriptor ending(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));  // Without it we notice a tick later.
  constexpr int tick_ms = 20;
  for (bool ended = false; !ended;) {
    std::array<pollfd, 3> events{
        {{output.reader.get(), POLLIN, 0}, {errors.reader.get(), POLLIN, 0}, {ending.get(), POLLIN, 0}}};
    poll(events.data(), events.size(), tick_ms);
    ended = has_ended(child);
    collect(output.reader, result.output);
    collect(errors.reader, result.errors);
    if (!ended && options.timeout && std::chrono::steady_clock::now() - started >= *options.timeout) {
      kill(-child, SIGKILL);
      result.timed_out = ended = true;
    }
  }

  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
    throw could_not_measure("cannot learn how {} ended: {}", command[0], errno_text());
  }
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result.status = WIFSIGNALED(status) ? 128 + result.signal : WEXITSTATUS(status);
  return result;
}

void outlive_signal(int signal) {
  // A handler, unlike SIG_IGN, ends at exec.
  if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
}

std::vector<std::string> current_environment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return environment;
}

std::vector<std::string> with_variables(std::vector<std::string> environment, const std::vector<std::string>& changes) {
  for (const std::string& change : changes) {
    const size_t equals = change.find('=');
    const std::string prefix = change.substr(0, equals) + '=';
    std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(prefix); });
    if (equals != std::string::npos) environment.push_back(change);
  }
  return environment;
}

std::optional<Path> find_program(std::string_view name, std::optional<std::string_view> search_path) {
  const char* ours = std::getenv("PATH");
  std::string_view rest = search_path.value_or(ours != nullptr ? ours : "/usr/local/bin:/usr/bin:/bin");
  while (true) {
    const size_t colon = rest.find(':');
    const Path candidate = Path(rest.substr(0, colon)) / name;
    std::error_code error;
    if (std::filesystem::is_regular_file(candidate, error) && access(candidate.c_str(), X_OK) == 0) {
      return std::filesystem::absolute(candidate);
    }
    if (colon == std::string_view::npos) return std::nullopt;
    rest.remove_prefix(colon + 1);
  }
}

}  // namespace whittle
