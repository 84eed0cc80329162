#pragma once

// What the kernel says of a descriptor just now.

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/nanoseconds.h"

namespace whittle::engine {

inline bool is_blocking(int descriptor) { return (kernel(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) == 0; }
inline bool is_pipe(int descriptor) { return !failed(kernel(SYS_fcntl, descriptor, F_GETPIPE_SZ)); }

inline short events_of(int descriptor, short wanted, int milliseconds = 0) {
  pollfd watched{descriptor, wanted};
  kernel(SYS_poll, &watched, 1, milliseconds);
  return watched.revents;
}

/// Zeros for a descriptor that is no socket.
template <typename Value>
Value socket_option(int descriptor, int name) {
  Value option{};
  socklen_t size = sizeof option;
  kernel(SYS_getsockopt, descriptor, SOL_SOCKET, name, &option, &size);
  return option;
}

/// In nanoseconds, and 0 for none. `option` is SO_SNDTIMEO or SO_RCVTIMEO.
inline int64_t socket_timeout(int descriptor, int option) {
  return to_nanoseconds(socket_option<timeval>(descriptor, option));
}

/// Makes a descriptor non-blocking for as long as it lives.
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

}  // namespace whittle::engine
