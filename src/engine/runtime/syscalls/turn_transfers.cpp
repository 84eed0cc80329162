#include "engine/runtime/syscalls/turn_transfers.h"

#include <linux/magic.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/syscalls/channels.h"

namespace whittle::engine {
namespace {

using OnSignal = TurnWait::OnSignal;

/// How long a task keeps the turn for a process outside the run, which may itself be waiting for the program.
constexpr int patience_milliseconds = 1000;

bool is_blocking(int descriptor) { return (kernel(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) == 0; }

short events_of(int descriptor, short wanted, int milliseconds = 0) {
  pollfd watched{descriptor, wanted};
  kernel(SYS_poll, &watched, 1, milliseconds);
  return watched.revents;
}

class NonBlocking {
 public:
  explicit NonBlocking(int descriptor) : descriptor_(descriptor), flags_(kernel(SYS_fcntl, descriptor, F_GETFL)) {
    if ((flags_ & O_NONBLOCK) == 0) kernel(SYS_fcntl, descriptor, F_SETFL, flags_ | O_NONBLOCK);
  }
  ~NonBlocking() {
    if ((flags_ & O_NONBLOCK) == 0) kernel(SYS_fcntl, descriptor_, F_SETFL, flags_);
  }
  NonBlocking(const NonBlocking&) = delete;
  NonBlocking& operator=(const NonBlocking&) = delete;

 private:
  int descriptor_;
  long flags_;
};

/// Which argument has the MSG_ flags, for a call that has them.
std::optional<size_t> position_of_flags(long number) {
  if (number == SYS_recvmsg || number == SYS_sendmsg) return 2;
  const bool has_them =
      number == SYS_recvfrom || number == SYS_sendto || number == SYS_recvmmsg || number == SYS_sendmmsg;
  return has_them ? std::optional(3) : std::nullopt;
}

/// `option` is SO_SNDTIMEO or SO_RCVTIMEO, of the call's first argument.
void obey_socket_timeout(TurnWait& wait, Call& call, int option) {
  timeval timeout{};
  socklen_t size = sizeof timeout;
  kernel(SYS_getsockopt, call.integer(0), SOL_SOCKET, option, &timeout, &size);
  if (to_nanoseconds(timeout) > 0) wait.set_deadline(read_virtual_time(call.thread) + to_nanoseconds(timeout));
}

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
    obey_socket_timeout(wait, call_, sends_ ? SO_SNDTIMEO : SO_RCVTIMEO);
    const long last = wait.until(-EAGAIN, [this] { return attempt(); });
    return failed(last) && done_ > 0 ? done_ : last;
  }

 private:
  /// Goes on for as long as it makes progress.
  Attempt attempt() {
    for (;;) {
      const long part = done_ == 0 ? try_whole() : try_rest();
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
    if (const std::optional<size_t> position = position_of_flags(call_.number)) {
      CallArguments arguments = call_.arguments;
      arguments[*position] |= MSG_DONTWAIT;
      return try_call(call_, call_.number, arguments);
    }
    const NonBlocking non_blocking(descriptor_);
    return try_call(call_, call_.number, call_.arguments);
  }

  /// Any address and control messages have gone with the first part.
  long try_rest() {
    if (position_of_flags(call_.number)) {
      const msghdr message{.msg_iov = rest_.data(), .msg_iovlen = rest_.size()};
      return try_call(call_, sends_ ? SYS_sendmsg : SYS_recvmsg, {call_[0], as_word(&message), flags_ | MSG_DONTWAIT});
    }
    const NonBlocking non_blocking(descriptor_);
    return try_call(call_, SYS_writev, {call_[0], as_word(rest_.data()), rest_.size()});
  }

  [[nodiscard]] bool must_be_whole() const {
    if (call_.number == SYS_sendmmsg || call_.number == SYS_recvmmsg) return false;
    if (sends_ || (flags_ & MSG_WAITALL) == 0) return sends_;
    int type = 0;
    socklen_t size = sizeof type;
    kernel(SYS_getsockopt, descriptor_, SOL_SOCKET, SO_TYPE, &type, &size);
    return type == SOCK_STREAM;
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
    if (position_of_flags(call_.number)) list = read_program<msghdr>(call_.address(1)).value_or(msghdr{});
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
  const uint64_t flags_ = position_of_flags(call_.number) ? call_[*position_of_flags(call_.number)] : 0;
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

/// Whether the file gives figures of the machine's, or of a process's, that are never the same twice.
bool has_changing_figures(int directory, std::string_view path) {
  constexpr auto names = std::to_array<std::string_view>(
      {"meminfo", "stat", "statm", "status", "smaps", "smaps_rollup", "loadavg", "uptime", "vmstat", "io", "sched",
       "schedstat", "interrupts", "diskstats", "cpu.stat", "memory.stat", "memory.current", "memory.usage_in_bytes",
       "scaling_cur_freq"});
  if (std::ranges::count(names, base_name(path)) == 0) return false;
  if (path.starts_with('/')) return path.starts_with("/proc/") || path.starts_with("/sys/");
  struct statfs system{};
  if (directory == AT_FDCWD) {
    kernel(SYS_statfs, ".", &system);
  } else {
    kernel(SYS_fstatfs, directory, &system);
  }
  return system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC || system.f_type == CGROUP_SUPER_MAGIC ||
         system.f_type == CGROUP2_SUPER_MAGIC;
}

/// Without taking any data: an empty FIFO reads as ended unless somebody has it open for writing.
bool has_had_writer(int fifo) {
  char byte = 0;
  return events_of(fifo, POLLIN) != 0 || kernel(SYS_read, fifo, &byte, 1) != 0;
}

long open_fifo(Call& call, int directory, Address path, int flags) {
  const auto open = [&] { return unless(-ENXIO, kernel(SYS_openat, directory, path, flags | O_NONBLOCK, 0)); };
  TurnWait wait(call, Awaits::change, OnSignal::restarts_if_asked);
  if (!shared_turns().has_made_fifo) wait.widen_reach(Reach::outside);
  const Attempt opened = open();
  const long fifo = opened ? *opened : wait.until(0, open);
  if (failed(fifo)) return fifo;
  const auto descriptor = static_cast<int>(fifo);
  if ((flags & O_ACCMODE) == O_RDONLY && !has_had_writer(descriptor)) {
    HeldTurn(call.thread)->tasks.note_change();
    const long result = wait.until(0, [&] { return has_had_writer(descriptor) ? Attempt(0) : std::nullopt; });
    if (result != 0) {
      kernel(SYS_close, fifo);
      return result;
    }
  }
  kernel(SYS_fcntl, fifo, F_SETFL, flags);
  return fifo;
}

}  // namespace

long try_to_receive(Call& call) {
  const int descriptor = call.integer(0);
  const Channel channel = channel_of(call.thread, descriptor);
  if (channel == Channel::file) return call.run_in_kernel();
  const bool may_still_repeat = header().unrepeatable.times == 0 && !shared_turns().has_polled_inherited;
  if (channel == Channel::inherited && may_still_repeat && call.number == SYS_read && is_pipe(descriptor)) {
    if (const Attempt result = read_to_fill(call)) return *result;
  }
  const long result = Transfer(call, channel, false).run();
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
    return unless(-EAGAIN, try_call(call, call.number, arguments));
  };
  if (const Attempt result = attempt()) return *result;
  const uint64_t flags = call.number == SYS_sendfile ? 0 : call[call.number == SYS_splice ? 5 : 3];
  if ((flags & SPLICE_F_NONBLOCK) != 0 || !is_blocking(first) || !is_blocking(second)) return -EAGAIN;
  TurnWait wait(call, Awaits::change, OnSignal::restarts_if_asked);
  for (const Channel channel : channels) wait.widen_reach(reach_of(channel));
  return wait.until(0, attempt);
}

long try_to_accept(Call& call) {
  const long accepted = Transfer(call, channel_of(call.thread, call.integer(0)), false).run();
  if (failed(accepted)) return accepted;
  LockedFiles(call.thread.files)->forget(static_cast<int>(accepted), static_cast<int>(accepted));
  if (channel_of(call.thread, static_cast<int>(accepted)) == Channel::outside) {
    note_unrepeatable(call.thread, "accepted a connection from outside the run");
  }
  return accepted;
}

long try_to_connect(Call& call) {
  const int descriptor = call.integer(0);
  const auto connect = [&] {
    const NonBlocking non_blocking(descriptor);
    const long result = try_call(call, SYS_connect, call.arguments);
    if (result == 0 || result == -EINPROGRESS) note_own_socket(call.thread, descriptor);
    return result;
  };
  // Asked again, the kernel says how the first request has ended.
  const auto attempt = [&] {
    const long result = connect();
    return result == -EINPROGRESS || result == -EALREADY || result == -EAGAIN ? std::nullopt : Attempt(result);
  };
  long result = connect();
  if ((result == -EINPROGRESS || result == -EAGAIN) && is_blocking(descriptor)) {
    TurnWait wait(call, Awaits::change, OnSignal::restarts_if_asked);
    if (result == -EINPROGRESS) wait.widen_reach(Reach::outside);
    obey_socket_timeout(wait, call, SO_SNDTIMEO);
    const Attempt second = attempt();
    result = second ? *second : wait.until(result, attempt);
  }
  const bool is_refused = result == -EINPROGRESS && (events_of(descriptor, POLLOUT) & POLLERR) != 0;
  if ((result == 0 || result == -EINPROGRESS) && !is_refused &&
      channel_of(call.thread, descriptor) == Channel::outside) {
    note_unrepeatable(call.thread, "connected to something outside the run");
  }
  return result;
}

long listen_in_turn(Call& call) {
  const long result = call.run_in_kernel();
  if (result == 0) note_own_socket(call.thread, call.integer(0));
  return result;
}

long make_node_in_turn(Call& call) {
  const long result = call.run_in_kernel();
  shared_turns().has_made_fifo |= result == 0 && S_ISFIFO(call[call.number == SYS_mknod ? 1 : 2]);
  return result;
}

long try_to_open(Call& call) {
  const size_t position = *call.description.find(Argument::path);
  const int directory = position == 0 ? AT_FDCWD : call.integer(0);
  const int flags = call.number == SYS_creat ? O_WRONLY : call.integer(position + 1);
  if (const std::string path = read_program_text(Address{call.given[position]}).value_or("");
      has_changing_figures(directory, path)) {
    note_unrepeatable(call.thread, text("opened ", path, ", whose figures change"));
  }
  // With nobody else in the run, the other end can only come from outside.
  const bool may_wait =
      (flags & (O_NONBLOCK | O_PATH | O_DIRECTORY | O_EXCL | O_RDWR)) == 0 && shared_turns().tasks.all().size() > 1;
  struct stat file{};
  const bool is_fifo =
      may_wait && kernel(SYS_newfstatat, directory, call[position], &file, 0) == 0 && S_ISFIFO(file.st_mode);
  // Opening an unnamed pipe by way of /proc never waits.
  struct statfs system{};
  if (!is_fifo || (kernel(SYS_statfs, call[position], &system) == 0 && system.f_type == PIPEFS_MAGIC))
    return call.run_in_kernel();
  return open_fifo(call, directory, call.address(position), flags);
}

}  // namespace whittle::engine
