#include "engine/launcher/deadlock.h"

#include <fmt/format.h>

#include "base/text.h"
#include "engine/launcher/damage.h"

namespace whittle::launcher {
namespace {

/// A notice is counted before its text is written.
constexpr std::chrono::milliseconds time_to_write(100);

std::vector<std::string> waits_in(const protocol::Header& header) {
  return pieces(copy_of_text(header.deadlock.text), '\n');
}

}  // namespace

std::optional<std::string> DeadlockWatch::news(const protocol::Header& header,
                                               std::chrono::steady_clock::time_point now) {
  if (has_told_ || header.deadlock.times == 0) return std::nullopt;
  if (!first_seen_) first_seen_ = now;
  if (now - *first_seen_ < time_to_write) return std::nullopt;
  has_told_ = true;
  std::string text = "whittle: deadlock: every thread is waiting, and only a signal can end that\n";
  for (const std::string& wait : waits_in(header)) text += fmt::format("  {}\n", printable(wait));
  return text;
}

std::optional<std::string> deadlock_warning(const protocol::Header& header) {
  if (header.deadlock.times == 0) return std::nullopt;
  return fmt::format("deadlock: {}", fmt::join(waits_in(header), "; "));
}

}  // namespace whittle::launcher
