#pragma once

// A run in which every task waits for another goes on waiting, as it would on Linux. The user is told why at once.

#include <chrono>
#include <optional>
#include <string>

#include "engine/protocol/arena.h"

namespace whittle::launcher {

class DeadlockWatch {
 public:
  /// The text for a terminal, with a line for each wait. It is given once, a moment after the notice was posted.
  std::optional<std::string> news(const protocol::Header& header, std::chrono::steady_clock::time_point now);

 private:
  std::optional<std::chrono::steady_clock::time_point> first_seen_;
  bool has_told_ = false;
};

/// The same on one line, for the profile.
std::optional<std::string> deadlock_warning(const protocol::Header& header);

}  // namespace whittle::launcher
