#pragma once

#include <atomic>
#include <thread>

#include "base/child.h"
#include "engine/launcher/job.h"
#include "engine/launcher/runtime_file.h"
#include "engine/launcher/shared_arena.h"

namespace whittle::launcher {

/// The command's process, under the runtime. Unless it has a timeout, signals that would end whittle go to it instead,
/// so that there is still a profile.
class HostedCommand {
 public:
  HostedCommand(const SharedArena& arena, const Job& job);
  /// Kills it if it still runs.
  ~HostedCommand();
  HostedCommand(const HostedCommand&) = delete;
  HostedCommand& operator=(const HostedCommand&) = delete;

  /// The arena's doorbell rings when this changes.
  [[nodiscard]] bool has_ended() const { return ended_; }
  /// Throws if the runtime ended before it came to the program.
  Ending wait();

 private:
  /// Asks the runtime, which notes each signal that the command gets.
  struct Witness final : SignalWitness {
    explicit Witness(const protocol::Header& header) : header(header) {}
    [[nodiscard]] bool has_seen(int signal, pid_t sender) const override;
    const protocol::Header& header;
  };

  const SharedArena& arena_;
  RuntimeFile runtime_;
  Witness witness_;
  Child child_;
  std::atomic<bool> ended_ = false;
  std::thread watcher_;
};

}  // namespace whittle::launcher
