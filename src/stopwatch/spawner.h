#pragma once

#include <sys/types.h>

#include <vector>

#include "base/descriptor.h"
#include "stopwatch/stopwatch.h"

namespace whittle::stopwatch {

/// Starts and measures commands from a small process of its own.
///
/// The kernel starts a program's peak memory at that of the process which called exec. Started from whittle itself,
/// with its libraries and its growing results, every small program would seem to need 10 MB or more. A fork holds
/// only the few pages that it touches.
class Spawner {
 public:
  explicit Spawner(const std::vector<CounterEvent>& events);
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner();

  /// The other process reads its own copy of `invocation`, which must be unchanged since before this spawner was made.
  /// Ctrl-C is passed on to the command.
  TimedRun run(const Invocation& invocation);

 private:
  Descriptor channel_;
  pid_t process_ = -1;
};

}  // namespace whittle::stopwatch
