#include "engine/runtime/syscalls/turn_transfers.h"

#include <sys/uio.h>

#include "engine/runtime/schedule/unrepeatable.h"

namespace whittle::engine {
namespace {

using OnSignal = TurnWait::OnSignal;

/// How long a task keeps the turn for a process outside the run, which may itself be waiting for the program.
constexpr int patience_milliseconds = 1000;

/// One read or write of a pipe, socket or device, which may take several tries.
class Transfer {
 public:
  Transfer(Call& call, Channel channel, bool sends) : call_(call), channel_(channel), sends_(sends) {}

  long run() {
    const Attempt result = attempt();
    if (result) return *result;
    if ((flags_ & (MSG_DONTWAIT | MSG_ERRQUEUE)) != 0 || !is_blocking(descriptor_)) {
      shared_turns().expects_outside |= done_ == 0 && reach_of(channel_) == Reach::outside;
      return done_ > 0 ? done_ : -EAGAIN;
    }
    TurnWait wait(call_, Awaits::change, OnSignal::restarts_if_asked);
    wait.widen_reach(reach_of(channel_));
    wait.obey_socket_timeout(sends_ ? SO_SNDTIMEO : SO_RCVTIMEO);
    const long last = wait.until(-EAGAIN, [this] { return attempt(); });
    return failed(last) && done_ > 0 ? done_ : last;
  }

 private:
  /// Goes on for as long as it makes progress.
  Attempt attempt() {
    for (;;) {
      const long part = done_ == 0 ? try_whole() : try_rest();
      if (channel_ == Channel::loopback && sends_) note_if_held_back(call_.thread, descriptor_);
      if (part == -EAGAIN && has_waited_for_reader()) continue;
      if (part == -EAGAIN) return std::nullopt;
      if (part <= 0 || !must_be_whole()) return done_ > 0 ? done_ : part;
      if (done_ == 0 && part == size_if_flat()) return part;
      if (done_ == 0) rest_ = buffers();
      if (advance(part)) return done_ + part;
      if ((flags_ & MSG_PEEK) != 0) return events_of(descriptor_, POLLRDHUP) != 0 ? Attempt(part) : std::nullopt;
      done_ += part;
      HeldTurn(call_.thread)->tasks.note_change();
    }
  }

  /// The command's output is taken as fast as it comes, so that a slow reader changes nothing.
  bool has_waited_for_reader() {
    if (channel_ != Channel::inherited || !sends_ || header().unrepeatable.times != 0) return false;
    ++shared_turns().progress;
    if (events_of(descriptor_, POLLOUT, patience_milliseconds) != 0) return true;
    note_unrepeatable(call_.thread, "found its output full");
    return false;
  }

  long try_whole() {
    if (channel_ == Channel::inherited && !sends_) {
      return events_of(descriptor_, POLLIN) == 0 ? -EAGAIN : try_call(call_, call_.number, call_.arguments);
    }
    if (flags_position_) {
      CallArguments arguments = call_.arguments;
      arguments[*flags_position_] |= MSG_DONTWAIT;
      return try_call(call_, call_.number, arguments);
    }
    const NonBlocking non_blocking(descriptor_);
    return try_call(call_, call_.number, call_.arguments);
  }

  /// Any address and control messages have gone with the first part.
  long try_rest() {
    if (flags_position_) {
      const msghdr message{.msg_iov = rest_.data(), .msg_iovlen = rest_.size()};
      return try_call(call_, sends_ ? SYS_sendmsg : SYS_recvmsg, {call_[0], as_word(&message), flags_ | MSG_DONTWAIT});
    }
    const NonBlocking non_blocking(descriptor_);
    return try_call(call_, SYS_writev, {call_[0], as_word(rest_.data()), rest_.size()});
  }

  [[nodiscard]] bool must_be_whole() const {
    if (call_.number == SYS_sendmmsg || call_.number == SYS_recvmmsg) return false;
    if (sends_ || (flags_ & MSG_WAITALL) == 0) return sends_;
    return socket_option<int>(descriptor_, SO_TYPE) == SOCK_STREAM;
  }

  /// -1 for a call that has a list of buffers.
  [[nodiscard]] long size_if_flat() const {
    const bool is_flat = call_.number == SYS_write || call_.number == SYS_sendto || call_.number == SYS_recvfrom;
    return is_flat ? static_cast<long>(call_[2]) : -1;
  }

  /// The kernel has accepted the list already.
  [[nodiscard]] std::vector<iovec> buffers() const {
    if (size_if_flat() >= 0) return {{pointer_to(call_.address(1)), call_[2]}};
    msghdr list{.msg_iov = pointer_to<iovec>(call_.address(1)), .msg_iovlen = call_[2]};
    if (flags_position_) list = read_program<msghdr>(call_.address(1)).value_or(msghdr{});
    std::vector<iovec> all(list.msg_iovlen);
    read_program_bytes(address_of(list.msg_iov), all.data(), std::span(all).size_bytes());
    return all;
  }

  /// Returns whether nothing is left.
  bool advance(uint64_t bytes) {
    auto first = rest_.begin();
    for (; first != rest_.end() && first->iov_len <= bytes; ++first) bytes -= first->iov_len;
    if (first != rest_.end()) *first = {static_cast<char*>(first->iov_base) + bytes, first->iov_len - bytes};
    rest_.erase(rest_.begin(), first);
    return rest_.empty();
  }

  Call& call_;
  const Channel channel_;
  const bool sends_;
  const int descriptor_ = call_.integer(0);
  const std::optional<size_t> flags_position_ = call_.description.find(Argument::message_flags);
  const uint64_t flags_ = flags_position_ ? call_[*flags_position_] : 0;
  long done_ = 0;
  std::vector<iovec> rest_;
};

/// Input that is piped to the command repeats if each read fills its buffer or reaches the end, however it trickles in.
/// Gives nothing if no byte has come.
Attempt read_to_fill(Call& call) {
  uint64_t done = 0;
  while (done < call[2] && events_of(call.integer(0), POLLIN, patience_milliseconds) != 0) {
    ++shared_turns().progress;
    const long part = kernel(SYS_read, call[0], call[1] + done, call[2] - done);
    if (part <= 0) return done > 0 ? static_cast<long>(done) : part;
    done += part;
  }
  if (done == call[2]) return done;
  note_unrepeatable(call.thread, "had to wait for its input");
  return unless(0, static_cast<long>(done));
}

}  // namespace

long take_from(Call& call, Channel channel) { return Transfer(call, channel, false).run(); }

long try_to_receive(Call& call) {
  const int descriptor = call.integer(0);
  const Channel channel = channel_of(call.thread, descriptor);
  if (channel == Channel::file) return call.run_in_kernel();
  const bool may_still_repeat = header().unrepeatable.times == 0 && !shared_turns().has_polled_inherited;
  if (channel == Channel::inherited && may_still_repeat && call.number == SYS_read && is_pipe(descriptor)) {
    if (const Attempt result = read_to_fill(call)) return *result;
  }
  const long result = take_from(call, channel);
  if (channel == Channel::loopback && result > 0) acknowledge_at_once(descriptor);
  if (channel >= Channel::outside && result >= 0)
    note_unrepeatable(call.thread, "read from a terminal, or from outside the run");
  return result;
}

long try_to_send(Call& call) {
  const Channel channel = channel_of(call.thread, call.integer(0));
  shared_turns().has_touched_files |= channel == Channel::file;
  const bool keeps_turn = channel == Channel::file || (channel == Channel::inherited && is_blocking(call.integer(0)));
  return keeps_turn ? call.run_in_kernel() : Transfer(call, channel, true).run();
}

long try_to_splice(Call& call) {
  const int first = call.integer(0);
  const int second = call.number == SYS_vmsplice ? first : call.integer(call.number == SYS_splice ? 2 : 1);
  const std::array channels = {channel_of(call.thread, first), channel_of(call.thread, second)};
  const Channel source = channels[call.number == SYS_sendfile ? 1 : 0];
  if (source >= Channel::outside && call.number != SYS_vmsplice)
    note_unrepeatable(call.thread, "read from outside the run");
  const auto attempt = [&] {
    std::array<std::optional<NonBlocking>, 2> non_blocking;
    if (channels[0] != Channel::inherited) non_blocking[0].emplace(first);
    if (channels[1] != Channel::inherited) non_blocking[1].emplace(second);
    CallArguments arguments = call.arguments;
    // It alone ignores O_NONBLOCK.
    if (call.number == SYS_vmsplice && source != Channel::inherited) arguments[3] |= SPLICE_F_NONBLOCK;
    const long result = try_call(call, call.number, arguments);
    if (channels[0] == Channel::loopback) note_if_held_back(call.thread, first);
    if (channels[1] == Channel::loopback) note_if_held_back(call.thread, second);
    return unless(-EAGAIN, result);
  };
  if (const Attempt result = attempt()) return *result;
  const uint64_t flags = call.number == SYS_sendfile ? 0 : call[call.number == SYS_splice ? 5 : 3];
  if ((flags & SPLICE_F_NONBLOCK) != 0 || !is_blocking(first) || !is_blocking(second)) return -EAGAIN;
  TurnWait wait(call, Awaits::change, OnSignal::restarts_if_asked);
  for (const Channel channel : channels) wait.widen_reach(reach_of(channel));
  wait.obey_socket_timeout(call.number == SYS_sendfile ? SO_SNDTIMEO : SO_RCVTIMEO);
  return wait.until(-EAGAIN, attempt);
}

// The kernel moves the offset on by itself. A pipe takes only what fits, natively too.
long try_to_send_file(Call& call) {
  const bool takes_all = is_blocking(call.integer(0)) && socket_option<int>(call.integer(0), SO_TYPE) == SOCK_STREAM;
  long done = 0;
  for (;;) {
    const long part = try_to_splice(call);
    if (part <= 0) return done > 0 ? done : part;
    done += part;
    call[3] -= part;
    if (!takes_all || call[3] == 0 || call.thread.attention.is_wanted()) return done;
    HeldTurn(call.thread)->tasks.note_change();
  }
}

}  // namespace whittle::engine
