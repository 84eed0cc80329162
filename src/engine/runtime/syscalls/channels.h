#pragma once

// Where tasks take turns: what is at the other end of a descriptor. It is inside the run if the run made both ends.

#include "engine/runtime/syscalls/turn_waits.h"

namespace whittle::engine {

using Channel = OpenFile::Channel;

inline bool is_pipe(int descriptor) { return !failed(kernel(SYS_fcntl, descriptor, F_GETPIPE_SZ)); }

/// A descriptor that is not open counts as a file, since no call waits for it.
Channel channel_of(Thread& thread, int descriptor);
void set_channel(Thread& thread, int descriptor, Channel channel);
/// For a wait for the descriptor, which has just been found not to be ready.
Reach reach_of(Channel channel);

/// For a socket that has begun to listen or to connect. Whoever is at its port from now on is inside the run.
void note_own_socket(Thread& thread, int descriptor);

}  // namespace whittle::engine
