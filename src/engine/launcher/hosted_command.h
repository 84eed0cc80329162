#pragma once

#include <csignal>
#include <optional>
#include <thread>

#include "base/process_group.h"
#include "engine/launcher/job.h"
#include "engine/launcher/shared_arena.h"

namespace whittle::launcher {

/// The command's process, under the runtime. While it runs, signals that would end whittle go to it instead, so that
/// there is still a profile.
class HostedCommand {
 public:
  HostedCommand(const SharedArena& arena, const Job& job);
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

}  // namespace whittle::launcher
