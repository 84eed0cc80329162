#include "engine/runtime/syscalls/channels.h"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

/// Turns off what TCP decides by the real clock: holding back small messages, pacing, and tuning its window.
void steady_connection(int descriptor) {
  constexpr int on = 1;
  constexpr std::string_view without_pacing = "reno";
  constexpr int buffer_bytes = 200 << 10;
  constexpr int has_set_window = 2;
  kernel(SYS_setsockopt, descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  kernel(SYS_setsockopt, descriptor, IPPROTO_TCP, TCP_CONGESTION, without_pacing.data(), without_pacing.size());
  // The buffer for sending stays as it is, as programs rely on it to take megabytes.
  const bool is_programs_choice = (socket_option<int>(descriptor, SO_BUF_LOCK) & has_set_window) != 0;
  if (!is_programs_choice)
    kernel(SYS_setsockopt, descriptor, SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
}

/// `unknown` for a socket that is not connected yet.
Channel examine_socket(int descriptor) {
  if (socket_option<int>(descriptor, SO_ACCEPTCONN) != 0) return Channel::listener;
  const int family = socket_option<int>(descriptor, SO_DOMAIN);
  if (family == AF_NETLINK) return Channel::inside;
  if (family == AF_UNIX) {
    const int peer = socket_option<ucred>(descriptor, SO_PEERCRED).pid;
    return peer == 0 || is_hosted_id(virtual_id(peer)) ? Channel::inside : Channel::outside;
  }
  const std::optional<Endpoint> peer = endpoint_of(descriptor, SYS_getpeername);
  if (!peer) return Channel::unknown;
  if (!peer->is_loopback || !shared_turns().ports[peer->port].is_own) return Channel::outside;
  steady_connection(descriptor);
  return Channel::loopback;
}

Channel examine(int descriptor) {
  constexpr uint64_t memory_devices = 1;  // Such as /dev/null.
  struct stat file{};
  if (kernel(SYS_fstat, descriptor, &file) != 0) return Channel::file;
  const mode_t type = file.st_mode & S_IFMT;
  // An event counter, a timer and the like have no type. Of those only a watch on files, which anybody may change, can
  // say how much it holds.
  if (int bytes = 0; type == 0)
    return kernel(SYS_ioctl, descriptor, FIONREAD, &bytes) == 0 ? Channel::outside : Channel::inside;
  const bool is_device = type == S_IFCHR && file.st_rdev >> 8 != memory_devices;
  if (type != S_IFIFO && type != S_IFSOCK && !is_device) return Channel::file;

  const FileIdentity identity{file.st_dev, file.st_ino};
  if (shared_turns().inherited.contains(identity)) return Channel::inherited;
  if (type == S_IFSOCK) return examine_socket(descriptor);
  const bool is_outside = is_device || (is_named_fifo(file) && !shared_turns().fifos.contains(identity));
  return is_outside ? Channel::outside : Channel::inside;
}

}  // namespace

Channel channel_of(Thread& thread, int descriptor) {
  const LockedFiles files(thread.files);
  OpenFile* const file = files->find(descriptor);
  if (file == nullptr) return Channel::file;
  if (file->channel == Channel::unknown) file->channel = examine(descriptor);
  return file->channel == Channel::unknown ? Channel::outside : file->channel;
}

void set_channel(Thread& thread, int descriptor, Channel channel) {
  const LockedFiles files(thread.files);
  if (OpenFile* file = files->find(descriptor)) file->channel = channel;
}

Reach reach_of(Channel channel) {
  shared_turns().has_polled_inherited |= channel == Channel::inherited;
  if (channel == Channel::loopback) return Reach::loopback;
  return channel > Channel::loopback ? Reach::outside : Reach::inside;
}

void acknowledge_at_once(int descriptor) {
  constexpr int on = 1;
  kernel(SYS_setsockopt, descriptor, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
}

void note_if_held_back(const Thread& thread, int descriptor) {
  int unsent = 0;
  if (header().unrepeatable.times != 0 || kernel(SYS_ioctl, descriptor, SIOCOUTQNSD, &unsent) != 0 || unsent == 0)
    return;
  note_unrepeatable(thread, "filled the window of a TCP connection, which the kernel opens by its own clock");
}

bool is_named_fifo(const struct stat& file) {
  return S_ISFIFO(file.st_mode) && file.st_dev != shared_turns().device_of_pipes;
}

std::optional<Endpoint> endpoint_of(int descriptor, long call) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  if (kernel(call, descriptor, &address, &size) != 0) return std::nullopt;
  constexpr uint8_t loopback_network = 127;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(&address);
  if (address.sin6_family == AF_INET)
    return Endpoint{bytes[offsetof(sockaddr_in, sin_addr)] == loopback_network, address.sin6_port};
  if (address.sin6_family != AF_INET6) return std::nullopt;
  const bool maps_loopback =
      IN6_IS_ADDR_V4MAPPED(&address.sin6_addr) && address.sin6_addr.s6_addr[12] == loopback_network;
  return Endpoint{maps_loopback || IN6_IS_ADDR_LOOPBACK(&address.sin6_addr), address.sin6_port};
}

}  // namespace whittle::engine
