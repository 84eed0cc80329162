#pragma once

#include <sys/types.h>

#include <optional>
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
  /// `core` is as for `Stopwatch`.
  explicit Spawner(const std::vector<CounterEvent>& events, std::optional<int> core = std::nullopt);
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner();

  /// The other process reads its own copy of `invocation`, which must be unchanged since before this spawner was made.
  /// Ctrl-C is passed on to the command.
  [[nodiscard]] TimedRun run(const Invocation& invocation) const;

  // These are the steps of `run`, for a caller that waits for several spawners.
  void start(const Invocation& invocation) const;
  /// It becomes readable when `finish` would not block.
  [[nodiscard]] int descriptor() const { return channel_.get(); }
  void interrupt() const;
  [[nodiscard]] TimedRun finish() const;

  [[nodiscard]] pid_t process() const { return process_; }

 private:
  Descriptor channel_;
  pid_t process_ = -1;
};

}  // namespace whittle::stopwatch
