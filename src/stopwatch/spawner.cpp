#include "stopwatch/spawner.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <type_traits>

#include "base/error.h"
#include "base/interrupt.h"

namespace whittle::stopwatch {
namespace {

template <typename Message>
bool send_message(const Descriptor& channel, const Message& message) {
  static_assert(std::is_trivially_copyable_v<Message>);
  return send(channel.get(), &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

template <typename Message>
bool receive_message(const Descriptor& channel, Message& message) {
  return recv(channel.get(), &message, sizeof message, 0) == sizeof message;
}

/// A pointer will do, since the other process is a fork of this one.
struct Request {
  const Invocation* invocation = nullptr;
};

[[noreturn]] void serve_requests(const Descriptor& channel, const std::vector<CounterEvent>& events,
                                 std::optional<int> core) noexcept {
  Stopwatch stopwatch(events, core);
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // The stopwatch passes it on, so no command outlives whittle.
  Request request;
  while (receive_message(channel, request) && send_message(channel, stopwatch.run(*request.invocation))) {
  }
  _exit(0);
}

Error spawner_died() {
  return could_not_measure("the process that starts the commands has died; does the command kill its parent?");
}

}  // namespace

Spawner::Spawner(const std::vector<CounterEvent>& events, std::optional<int> core) {
  std::array ends = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw could_not_measure("cannot make a socket pair: {}", errno_text());
  }
  channel_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  process_ = fork();
  if (process_ < 0) throw could_not_measure("cannot start a process: {}", errno_text());
  if (process_ == 0) {
    channel_.close();
    serve_requests(far_end, events, core);
  }
}

Spawner::~Spawner() {
  shutdown(channel_.get(), SHUT_RDWR);  // Closing would not do, since spawners made later hold copies of this end.
  waitpid(process_, nullptr, 0);
}

TimedRun Spawner::run(const Invocation& invocation) const {
  start(invocation);
  pollfd reply = {.fd = descriptor(), .events = POLLIN};
  while (poll(&reply, 1, -1) < 0 && errno == EINTR) {
    if (interrupted()) interrupt();
  }
  return finish();
}

void Spawner::start(const Invocation& invocation) const {
  if (!send_message(channel_, Request{&invocation})) throw spawner_died();
}

void Spawner::interrupt() const { kill(process_, SIGINT); }

TimedRun Spawner::finish() const {
  TimedRun timed;
  if (!receive_message(channel_, timed)) throw spawner_died();
  return timed;
}

}  // namespace whittle::stopwatch
