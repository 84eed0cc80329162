#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>

#include "base/child.h"
#include "base/descriptor.h"
#include "base/error.h"

namespace whittle {
namespace {

Descriptor checked(int number) {
  if (number < 0) throw could_not_measure("cannot open a stream for a child process: {}", errno_text());
  return Descriptor(number);
}

Descriptor stream_for_child(int choice) {
  return checked(choice == null_stream ? open("/dev/null", O_RDWR | O_CLOEXEC) : fcntl(choice, F_DUPFD_CLOEXEC, 3));
}

/// A file in memory rather than a pipe, so that neither side waits for the other.
Descriptor stream_holding(std::string_view text) {
  Descriptor file = checked(memfd_create("input", MFD_CLOEXEC));
  if (!write_all(file.get(), text)) throw could_not_measure("cannot pass input to a child process: {}", errno_text());
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

struct OutputStream {
  Descriptor reader;  ///< Only a captured stream has one.
  Descriptor writer;
};

OutputStream output_for_child(int choice) {
  if (choice != captured_stream) return {.writer = stream_for_child(choice)};
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) ends = {-1, -1};
  OutputStream stream{checked(ends[0]), checked(ends[1])};
  fcntl(stream.reader.get(), F_SETFL, O_NONBLOCK);
  return stream;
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

Path executable_for(const std::string& name, const std::optional<Environment>& environment) {
  if (name.find('/') != std::string::npos) return name;
  if (auto found = find_program(name, environment ? search_path_in(*environment) : std::nullopt)) return *found;
  throw Error(ErrorKind::not_found, fmt::format("cannot find {}; install it or add it to PATH", name));
}

Error start_error(const ChildPlan& plan, const StartFailure& failure) {
  const std::string& name = plan.arguments.front();
  const std::string cause = errno_text(failure.error_number);
  if (!failure.process_was_made) return could_not_measure("cannot start {}: {}", name, cause);
  return {failure.error_number == ENOENT ? ErrorKind::not_found : ErrorKind::cannot_execute,
          fmt::format("cannot run {}{}: {}; check the path", name, place_text(plan.directory), cause)};
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, const ProcessOptions& options) {
  const Descriptor input = options.input_text ? stream_holding(*options.input_text) : stream_for_child(options.input);
  OutputStream output = output_for_child(options.output);
  OutputStream errors = output_for_child(options.errors == same_as_output ? output.writer.get() : options.errors);
  const ChildPlan plan{.executable = executable_for(command.at(0), options.environment),
                       .arguments = command,
                       .environment = options.environment,
                       .directory = options.directory,
                       .streams = {input.get(), output.writer.get(), errors.writer.get()},
                       .timeout = options.timeout};
  Child child(plan);
  if (child.start_failure()) throw start_error(plan, *child.start_failure());
  output.writer.close();
  errors.writer.close();

  // A daemon may keep the pipes open, so the child's end is watched for too. A kernel without pidfd_open lets us
  // notice it only at the next tick.
  constexpr int tick_ms = 20;
  const Descriptor end_notice(static_cast<int>(syscall(SYS_pidfd_open, child.pid(), 0)));
  ProcessResult result;
  for (bool ended = false; !ended && (output.reader || errors.reader);) {
    std::array<pollfd, 3> events{
        {{output.reader.get(), POLLIN, 0}, {errors.reader.get(), POLLIN, 0}, {end_notice.get(), POLLIN, 0}}};
    poll(events.data(), events.size(), tick_ms);
    ended = child.has_ended();
    collect(output.reader, result.output);
    collect(errors.reader, result.errors);
  }
  result.ending = child.wait();
  return result;
}

}  // namespace whittle
