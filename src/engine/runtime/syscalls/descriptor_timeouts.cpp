#include "engine/runtime/syscalls/descriptor_timeouts.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <sys/uio.h>

#include <climits>

#include "engine/runtime/files/descriptor_state.h"
#include "engine/runtime/schedule/file_times.h"
#include "engine/runtime/schedule/virtual_clock.h"

namespace whittle::engine {
namespace {

// ---- Whether a call has given less than it waits for ----

/// Flags under which a call on a socket does not wait.
constexpr uint64_t sends_at_once = MSG_DONTWAIT;
constexpr uint64_t receives_at_once = MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB;

bool is_part_of(long result, uint64_t whole) { return result > 0 && as_word(result) < whole; }

bool is_part_of_vectors(long result, Address vectors, uint64_t count) {
  if (result <= 0) return false;
  uint64_t whole = 0;
  for (uint64_t index = 0; index < std::min<uint64_t>(count, IOV_MAX); ++index) {
    whole += read_program<iovec>(vectors + (index * sizeof(iovec))).value_or(iovec{}).iov_len;
  }
  return is_part_of(result, whole);
}

bool is_part_of_message(long result, Address place) {
  const msghdr message = read_program<msghdr>(place).value_or(msghdr{});
  return is_part_of_vectors(result, address_of(message.msg_iov), message.msg_iovlen);
}

bool is_part_of_batch(const Call& call, long result) {
  return is_part_of(result, std::min<uint32_t>(call.integer(2), IOV_MAX));
}

/// For a call that has done some of its work, and would natively have waited to do the rest.
bool has_stopped_short(const Call& call, long result) {
  const auto waits_for_all = [](uint64_t flags) { return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL; };
  switch (call.number) {
    case SYS_write:
    case SYS_sendto:
      return is_part_of(result, call.given[2]);
    case SYS_writev:
    case SYS_pwritev2:
      return is_part_of_vectors(result, call.address(1), call.given[2]);
    case SYS_sendmsg:
      return is_part_of_message(result, call.address(1));
    case SYS_recvfrom:
      return waits_for_all(call.given[3]) && is_part_of(result, call.given[2]);
    case SYS_recvmsg:  // Control data ends it early too.
      return waits_for_all(call.given[2]) && is_part_of_message(result, call.address(1)) &&
             read_program<msghdr>(call.address(1)).value_or(msghdr{}).msg_controllen == 0;
    case SYS_sendmmsg:
      return is_part_of_batch(call, result);
    case SYS_recvmmsg:  // So does a timeout of its own.
      return (call.given[3] & MSG_WAITFORONE) == 0 && call.given[4] == 0 && is_part_of_batch(call, result);
    default:
      return false;
  }
}

// ---- Sockets ----

/// The descriptors on which a call waits to receive and to send.
struct WaitsOn {
  std::optional<int> receiver;
  std::optional<int> sender;
};

WaitsOn descriptors_of(const Call& call) {
  const auto first_unless = [&](size_t position, uint64_t flags) {
    return (call.given[position] & flags) == 0 ? std::optional(call.integer(0)) : std::nullopt;
  };
  switch (call.number) {
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
      return {.receiver = call.integer(0)};
    case SYS_preadv2:
      return {.receiver = first_unless(5, RWF_NOWAIT)};
    case SYS_recvmsg:
      return {.receiver = first_unless(2, receives_at_once)};
    case SYS_recvfrom:
    case SYS_recvmmsg:
      return {.receiver = first_unless(3, receives_at_once)};
    case SYS_write:
    case SYS_writev:
    case SYS_connect:
    case SYS_sendfile:
      return {.sender = call.integer(0)};
    case SYS_pwritev2:
      return {.sender = first_unless(5, RWF_NOWAIT)};
    case SYS_sendmsg:
      return {.sender = first_unless(2, sends_at_once)};
    case SYS_sendto:
    case SYS_sendmmsg:
      return {.sender = first_unless(3, sends_at_once)};
    case SYS_splice:
      return (call.given[5] & SPLICE_F_NONBLOCK) != 0 ? WaitsOn{} : WaitsOn{call.integer(0), call.integer(2)};
    default:
      return {};
  }
}

/// 0 for none, and for a descriptor that is no socket.
int64_t timeout_of(std::optional<int> descriptor, int option) {
  const int64_t nanoseconds = descriptor ? socket_timeout(*descriptor, option) : 0;
  return nanoseconds > 0 && is_blocking(*descriptor) ? nanoseconds : 0;
}

/// A signal, an error or the other side's leaving also makes a call stop short. So does the end of a datagram.
bool has_other_cause(const Call& call, const WaitsOn& waits_on) {
  if (call.thread.attention.has(Attention::signal_arrived) || call.thread.signals.arrived.disturbed) return true;
  if (events_of(call.integer(0), waits_on.sender ? POLLOUT : POLLRDHUP) != 0) return true;
  if (waits_on.sender || call.number == SYS_recvmmsg) return false;
  return socket_option<int>(call.integer(0), SO_TYPE) != SOCK_STREAM;
}

int64_t time_waited_on_socket(const Call& call, long result) {
  const bool has_given_up = result == -EAGAIN || result == -EINPROGRESS || result == -EALREADY;
  if (!has_given_up && !has_stopped_short(call, result)) return 0;
  const WaitsOn waits_on = descriptors_of(call);
  const int64_t timeout =
      std::max(timeout_of(waits_on.receiver, SO_RCVTIMEO), timeout_of(waits_on.sender, SO_SNDTIMEO));
  if (timeout == 0) return 0;
  // The pipe at the other end of a splice may be what would not wait.
  if (call.number == SYS_splice && !(is_blocking(call.integer(0)) && is_blocking(call.integer(2)))) return 0;
  return has_given_up || !has_other_cause(call, waits_on) ? timeout : 0;
}

// ---- Terminals ----

/// For a call that has given 0.
int64_t time_waited_on_terminal(const Call& call) {
  constexpr int64_t tenth_of_second = nanoseconds_per_second / 10;
  const bool reads = call.number == SYS_read || call.number == SYS_readv || call.number == SYS_preadv2;
  termios modes{};
  if (!reads || call.given[2] == 0 || kernel(SYS_ioctl, call.integer(0), TCGETS, &modes) != 0) return 0;
  const bool is_timed = (modes.c_lflag & ICANON) == 0 && modes.c_cc[VMIN] == 0;
  return is_timed && is_blocking(call.integer(0)) ? modes.c_cc[VTIME] * tenth_of_second : 0;
}

}  // namespace

void follow_descriptor_timeout(Call& call, long result, int64_t clock_before) {
  const int64_t waited = result == 0 ? time_waited_on_terminal(call) : time_waited_on_socket(call, result);
  if (waited == 0) return;
  // What the thread had executed came before the wait. What others have done to the clock meanwhile overlaps it.
  const int64_t begin = clock_before + charge_virtual_time(call.thread);
  advance_virtual_time_to(begin + waited);
  note_long_wait(real_time(CLOCK_REALTIME) - waited, begin, begin + waited);
}

}  // namespace whittle::engine
