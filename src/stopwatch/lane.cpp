#include "stopwatch/lane.h"

#include <fmt/core.h>

#include <chrono>

#include "base/interrupt.h"
#include "stopwatch/run_failures.h"

namespace whittle::stopwatch {
namespace {

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Contender with_timeouts_multiplied(Contender contender, int factor) {
  const auto multiply = [&](Invocation& invocation) {
    if (invocation.timeout) *invocation.timeout *= factor;
  };
  multiply(contender.command);
  if (contender.prepare) multiply(*contender.prepare);
  if (contender.conclude) multiply(*contender.conclude);
  return contender;
}

/// What sharing may have to do with a command's failure.
std::string sharing_hint(const TimedRun& timed, int company) {
  if (!timed.started()) return "";
  if (timed.ending.timed_out()) {
    return fmt::format(". That is {} times its own timeout, as it shares one core; raise it if it needs more", company);
  }
  return ". The commands ran at once, so if it works without --shared-core, give each its own files and ports";
}

}  // namespace

Lane::Lane(Contender contender, const std::vector<CounterEvent>& events, int core, int company, bool ignore_failure)
    : contender_(with_timeouts_multiplied(std::move(contender), company)),
      company_(company),
      ignore_failure_(ignore_failure),
      command_spawner_(events, core) {
  if (contender_.prepare || contender_.conclude) hook_spawner_.emplace(std::vector<CounterEvent>());
}

const Spawner& Lane::active_spawner() const {
  return hook_spawner_ && stage_ != Stage::running ? *hook_spawner_ : command_spawner_;
}

void Lane::prepare() {
  if (stopped_ || !contender_.prepare) return;
  stage_ = Stage::preparing;
  active_spawner().start(*contender_.prepare);
}

void Lane::start() {
  if (stopped_) return;
  if (contender_.prepare && stage_ != Stage::prepared) {
    run_is_wanted_ = true;
    prepare();
  } else {
    start_command();
  }
}

void Lane::start_command() {
  run_is_wanted_ = false;
  stage_ = Stage::running;
  run_.start_seconds = steady_seconds();
  active_spawner().start(contender_.command);
}

void Lane::start_conclusion() {
  stage_ = contender_.conclude ? Stage::concluding : Stage::idle;
  if (contender_.conclude) active_spawner().start(*contender_.conclude);
}

std::optional<Lane::Run> Lane::advance() {
  const TimedRun timed = active_spawner().finish();
  if (stage_ == Stage::preparing && contender_.prepare) {
    after_preparation(*contender_.prepare, timed);
  } else if (stage_ == Stage::running) {
    after_command(timed);
  } else if (contender_.conclude) {
    after_conclusion(*contender_.conclude, timed);
  }
  return stage_ == Stage::idle && !stopped_ ? std::optional(run_) : std::nullopt;
}

void Lane::after_preparation(const Invocation& hook, const TimedRun& timed) {
  stage_ = Stage::prepared;
  if (const auto failure = hook_failure(hook, timed)) {
    stage_ = Stage::idle;
    fail("the preparation " + *failure);
  } else if (stopped_) {
    start_conclusion();
  } else if (run_is_wanted_) {
    start_command();
  }
}

void Lane::after_command(const TimedRun& timed) {
  run_.timed = timed;
  run_.end_seconds = steady_seconds();
  if (const auto failure = command_failure(contender_, timed, ignore_failure_)) {
    fail(*failure + sharing_hint(timed, company_));
  } else if (timed.left_processes) {
    fail(
        fmt::format("`{}` left a process running, whose CPU time cannot be counted; end that process, and make the "
                    "command wait for its children, or start servers with --setup",
                    contender_.name));
  }
  start_conclusion();
}

void Lane::after_conclusion(const Invocation& hook, const TimedRun& timed) {
  stage_ = Stage::idle;
  if (const auto failure = hook_failure(hook, timed)) {
    fail("the conclusion " + *failure);
  }
}

void Lane::fail(std::string message) {
  // Whatever fails after Ctrl-C or after another failure is likely to be its effect.
  if (!stopped_ && !interrupted()) failure_ = std::move(message);
  stopped_ = true;
}

void Lane::stop() {
  stopped_ = true;
  if (stage_ == Stage::prepared) start_conclusion();
}

void Lane::interrupt() const {
  if (stage_ == Stage::preparing || stage_ == Stage::running) active_spawner().interrupt();
}

}  // namespace whittle::stopwatch
