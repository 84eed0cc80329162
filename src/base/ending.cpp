#include "base/ending.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace whittle {
namespace {

constexpr int status_of_signal_0 = 128;

}  // namespace

Ending Ending::of_wait_status(int status) {
  if (WIFSIGNALED(status)) return {.status = status_of_signal_0 + WTERMSIG(status), .signal = WTERMSIG(status)};
  return {.status = WEXITSTATUS(status)};
}

bool Ending::was_stopped_from_outside() const {
  const int cause = status - status_of_signal_0;
  return !timed_out() && (cause == SIGKILL || cause == SIGTERM || cause == SIGINT || cause == SIGHUP);
}

std::string Ending::text(std::string_view verb) const {
  if (timeout_reached) {
    return fmt::format("ran past its timeout of {} s", std::chrono::duration<double>(*timeout_reached).count());
  }
  if (signal != 0) return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
  return fmt::format("{} with status {}", verb, status);
}

}  // namespace whittle
