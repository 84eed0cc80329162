#include "engine/runtime/syscalls/turn_sockets.h"

#include <netinet/in.h>

#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/syscalls/turn_transfers.h"

namespace whittle::engine {
namespace {

/// In the network's byte order. 0 for a socket that has none.
uint16_t own_port(int descriptor) { return endpoint_of(descriptor, SYS_getsockname).value_or(Endpoint{}).port; }

uint16_t peers_port(Thread& thread, int descriptor) {
  if (const std::optional<Endpoint> peer = endpoint_of(descriptor, SYS_getpeername)) return peer->port;
  const LockedFiles files(thread.files);
  const OpenFile* const file = files->known(descriptor);
  return file == nullptr ? 0 : file->server_port;
}

/// For a call that is given an address on the internet.
uint16_t port_asked_for(const Call& call) {
  return read_program<uint16_t>(call.address(1) + offsetof(sockaddr_in, sin_port)).value_or(0);
}

/// Whoever is at the socket's port from now on is inside the run.
void note_own_port(Call& call) {
  if (const uint16_t port = own_port(call.integer(0))) shared_turns().ports[port].is_own = true;
  set_channel(call.thread, call.integer(0), Channel::unknown);
}

/// The entry for these ports, or else the unused one that they would get.
Connection& connection_between(uint16_t client_port, uint16_t server_port) {
  auto& all = shared_turns().connections;
  for (size_t position = (client_port * size_t{13}) + server_port;; ++position) {
    Connection& entry = all[position % all.size()];
    if (entry.shown_port == 0 || (entry.client_port == client_port && entry.server_port == server_port)) return entry;
  }
}

/// The ports that are shown go round the range that Linux uses by default.
void note_connection(Call& call) {
  constexpr uint32_t lowest = 32'768;
  constexpr uint32_t range = 28'232;
  SharedTurns& shared = shared_turns();
  const uint16_t client = own_port(call.integer(0));
  const uint16_t server = port_asked_for(call);
  if (client == 0 || shared.connection_count == shared.connections.size() / 2) return;
  if (OpenFile* file = LockedFiles(call.thread.files)->find(call.integer(0))) file->server_port = server;
  connection_between(client, server) = {client, server,
                                        __builtin_bswap16(lowest + (shared.connection_count++ % range))};
}

/// For a call that has written a socket's address to its second argument, which had room for so many bytes.
void show_port(Call& call, int descriptor, socklen_t room) {
  struct AddressStart {
    sa_family_t family;
    uint16_t port;
  };
  if (room < sizeof(AddressStart)) return;
  edit_program<AddressStart>(call.address(1), [&](AddressStart& address) {
    if ((address.family != AF_INET && address.family != AF_INET6) || address.port == 0) return;
    const uint16_t other_port =
        call.number == SYS_getsockname ? peers_port(call.thread, descriptor) : own_port(descriptor);
    const uint16_t shown = connection_between(address.port, other_port).shown_port;
    if (shown != 0 && channel_of(call.thread, descriptor) == Channel::loopback) {
      address.port = shown;
    } else if (!shared_turns().ports[address.port].is_chosen) {
      note_unrepeatable(call.thread, "asked for a port that the kernel had picked at random");
    }
  });
}

socklen_t room_for_address(const Call& call) { return read_program<socklen_t>(call.address(2)).value_or(0); }

}  // namespace

long bind_in_turn(Call& call) {
  const long result = call.run_in_kernel();
  if (const uint16_t port = result == 0 ? own_port(call.integer(0)) : 0) {
    shared_turns().ports[port].is_chosen = port_asked_for(call) != 0;
  }
  return result;
}

long listen_in_turn(Call& call) {
  const long result = call.run_in_kernel();
  if (result == 0) note_own_port(call);
  return result;
}

long try_to_accept(Call& call) {
  const socklen_t room = room_for_address(call);
  const auto accepted = static_cast<int>(take_from(call, channel_of(call.thread, call.integer(0))));
  if (failed(accepted)) return accepted;
  LockedFiles(call.thread.files)->forget(accepted, accepted);
  if (channel_of(call.thread, accepted) == Channel::outside) {
    note_unrepeatable(call.thread, "accepted a connection from outside the run");
  }
  show_port(call, accepted, room);
  return accepted;
}

long try_to_connect(Call& call) {
  const int descriptor = call.integer(0);
  const auto connect = [&] {
    const bool had_port = own_port(descriptor) != 0;
    const NonBlocking non_blocking(descriptor);
    const long result = try_call(call, SYS_connect, call.arguments);
    if (result != 0 && result != -EINPROGRESS) return result;
    if (!had_port) note_connection(call);
    note_own_port(call);
    return result;
  };
  // Asked again, the kernel says how the first request has ended.
  const auto attempt = [&] {
    const long result = connect();
    return result == -EINPROGRESS || result == -EALREADY || result == -EAGAIN ? std::nullopt : Attempt(result);
  };
  long result = connect();
  if ((result == -EINPROGRESS || result == -EAGAIN) && is_blocking(descriptor)) {
    TurnWait wait(call, Awaits::change, TurnWait::OnSignal::restarts_if_asked);
    if (result == -EINPROGRESS) wait.widen_reach(Reach::outside);
    wait.obey_socket_timeout(SO_SNDTIMEO);
    const Attempt second = attempt();
    result = second ? *second : wait.until(result, attempt);
  }
  const bool is_refused = result == -EINPROGRESS && (events_of(descriptor, POLLOUT) & POLLERR) != 0;
  if ((result == 0 || result == -EINPROGRESS) && !is_refused &&
      channel_of(call.thread, descriptor) == Channel::outside) {
    const bool is_stream = socket_option<int>(descriptor, SO_TYPE) == SOCK_STREAM;
    note_unrepeatable(call.thread,
                      is_stream ? "connected to something outside the run" : "used datagrams, which anybody may send");
  }
  return result;
}

long name_socket_in_turn(Call& call) {
  const socklen_t room = room_for_address(call);
  const long result = call.run_in_kernel();
  if (result == 0) show_port(call, call.integer(0), room);
  return result;
}

}  // namespace whittle::engine
