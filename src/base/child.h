#pragma once

// The one way to start a program. `run_process`, the engine's launcher and the stopwatch are all built on it.
//
// It uses `vfork`, in which the child borrows our memory until its exec. Unlike `fork` that copies no page tables, so
// it costs the same however large we have grown. The child can also write to our variables: why its exec failed, and
// the time just before it. `posix_spawn` could do neither that, nor set a limit or a death signal.

#include <sys/resource.h>

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/child_signals.h"
#include "base/ending.h"
#include "base/environment.h"

namespace whittle {

/// A descriptor of ours that the child gets under `number`, which may lie past its soft limit on open files.
struct ExtraDescriptor {
  int ours = -1;
  int number = -1;
};

struct ChildPlan {
  /// A path, which is not searched for, or the number of one of the `extra_descriptors`.
  std::variant<Path, int> executable;
  std::vector<std::string> arguments;      ///< With the program's name first.
  std::optional<Environment> environment;  ///< By default ours.
  Path directory;                          ///< Empty for the current one.
  std::array<int, 3> streams{0, 1, 2};     ///< The descriptors of ours that become its standard streams.
  std::vector<ExtraDescriptor> extra_descriptors;

  /// With a timeout the child leads a process group of its own. All of that group is killed when the time is up, or
  /// when a signal ends us.
  std::optional<std::chrono::milliseconds> timeout;
  /// Signals that would end us go to the child instead, so that we live to report on it.
  bool takes_our_signals = false;
  /// Optional. It spares the child a second copy of a signal that was sent to our whole process group.
  const SignalWitness* witness = nullptr;
};

/// " in DIRECTORY", or nothing for the current one: for a message about a child that could not start.
inline std::string place_text(const Path& directory) { return directory.empty() ? "" : " in " + directory.string(); }

struct StartFailure {
  bool process_was_made = false;  ///< The fault is then with the program or its directory, not with the machine.
  int error_number = 0;
};

/// A child process. Any thread may start one, but that same thread must wait for it and destroy it.
class Child {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Returns once the exec has succeeded or failed.
  explicit Child(const ChildPlan& plan);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Kills it, unless it was waited for.
  ~Child();

  /// After a failure there is no child, and no other member may be used.
  [[nodiscard]] const std::optional<StartFailure>& start_failure() const { return start_failure_; }

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Kills its whole group, if it has one.
  void kill() const;

  // These two leave the child for `wait`, and another thread may call them.
  bool has_ended();
  void await_end();

  Ending wait();

  // These are for a stopwatch, after `wait`.
  /// From just before the exec until `wait` saw the end. Making the process is our cost, not the program's.
  [[nodiscard]] std::chrono::steady_clock::duration wall_time() const { return end_time_ - exec_time_; }
  /// Of the child and the descendants that it waited for.
  [[nodiscard]] const rusage& resources() const { return resources_; }

 private:
  bool look_for_end(int options);

  std::optional<std::chrono::milliseconds> timeout_;
  pid_t pid_ = -1;  ///< -1 once there is nothing to wait for.
  std::optional<StartFailure> start_failure_;
  std::optional<Deadline> deadline_;
  std::optional<SignalForwarding> forwarding_;
  std::optional<DiesWithUs> dies_with_us_;
  Time exec_time_;
  Time end_time_;
  rusage resources_{};
};

}  // namespace whittle
