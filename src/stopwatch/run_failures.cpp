#include "stopwatch/run_failures.h"

#include <fmt/core.h>

namespace whittle::stopwatch {

std::optional<std::string> command_failure(const Contender& contender, const TimedRun& timed, bool ignore_failure) {
  const bool tolerated = ignore_failure && timed.started() && !timed.ending.timed_out();
  if (timed.succeeded() || tolerated) return std::nullopt;
  const std::string cause = failure_text(contender.command, timed);
  if (timed.obstacle == TimedRun::Obstacle::program) {
    return fmt::format("`{}`: {}; check the name, or add `--shell sh` if it needs a shell", contender.name, cause);
  }
  if (!timed.started()) return fmt::format("`{}`: {}", contender.name, cause);
  return fmt::format("`{}` {}; see why with --show-output{}", contender.name, cause,
                     timed.ending.timed_out() ? "" : ", or time it all the same with --ignore-failure");
}

std::optional<std::string> hook_failure(const Invocation& hook, const TimedRun& timed) {
  if (timed.succeeded()) return std::nullopt;
  return fmt::format("`{}` {}; see why with --show-output", hook.words.back(), failure_text(hook, timed));
}

}  // namespace whittle::stopwatch
