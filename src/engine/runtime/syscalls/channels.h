#pragma once

// Where tasks take turns: what is at the other end of a descriptor. It is inside the run if the run made both ends.

#include <sys/stat.h>

#include "engine/runtime/files/descriptor_state.h"
#include "engine/runtime/syscalls/turn_waits.h"

namespace whittle::engine {

using Channel = OpenFile::Channel;

/// A descriptor that is not open counts as a file, since no call waits for it.
Channel channel_of(Thread& thread, int descriptor);
void set_channel(Thread& thread, int descriptor, Channel channel);
/// For a wait for the descriptor, which has just been found not to be ready.
Reach reach_of(Channel channel);

// These two follow a read and a write of a loopback connection. Data that TCP sends at once is there for the next
// reader, on every run.
void acknowledge_at_once(int descriptor);
void note_if_held_back(const Thread& thread, int descriptor);

/// Unlike an unnamed pipe, even one that is reached through /proc, it waits in `open` and may belong to the outside.
bool is_named_fifo(const struct stat& file);

struct Endpoint {
  bool is_loopback = false;
  uint16_t port = 0;
};

/// `call` is `getsockname` or `getpeername`. Nothing where the socket has no such address on the internet.
std::optional<Endpoint> endpoint_of(int descriptor, long call);

}  // namespace whittle::engine
