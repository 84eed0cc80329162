#pragma once

#include <csignal>
#include <optional>
#include <thread>

#include "base/process_group.h"
#include "measure/native/shared_arena.h"
#include "measure/run_options.h"

namespace whittle::native {

/// The command's process, under the runtime. While it runs, signals that would end whittle go to it instead, so that
/// there is still a profile.
class HostedCommand {
 public:
  HostedCommand(const SharedArena& arena, const RunOptions& options, const std::vector<std::string>& environment);
  /// Kills it if it still runs.
  ~HostedCommand();
  HostedCommand(const HostedCommand&) = delete;
  HostedCommand& operator=(const HostedCommand&) = delete;

  /// The arena's doorbell rings when this changes.
  [[nodiscard]] bool has_ended() const { return ended_; }
  void kill() const;
  /// As `waitpid` gives it.
  int wait();

 private:
  void forward_signals();

  const bool has_own_group_;
  std::optional<DiesWithUs> group_;
  pid_t pid_ = 0;
  std::atomic<bool> ended_ = false;
  std::optional<int> status_;
  std::thread watcher_;
  std::vector<std::pair<int, struct sigaction>> earlier_actions_;
};

}  // namespace whittle::native
