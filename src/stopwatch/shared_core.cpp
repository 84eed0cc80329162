#include "stopwatch/shared_core.h"

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <random>

#include "base/error.h"
#include "base/interrupt.h"
#include "stopwatch/core_affinity.h"
#include "stopwatch/lane.h"
#include "stopwatch/sharing_warnings.h"
#include "stopwatch/sharing_watch.h"
#include "stopwatch/trials.h"

namespace whittle::stopwatch {
namespace {

/// Drives a lane for each contender, and watches them meanwhile.
class SharedCore {
 public:
  SharedCore(const std::vector<Contender>& contenders, const std::vector<CounterEvent>& events, bool ignore_failure)
      : core_(current_core()), watch_(contenders, core_) {
    for (const Contender& contender : contenders) {
      lanes_.emplace_back(contender, events, core_, static_cast<int>(contenders.size()), ignore_failure);
    }
  }

  /// Adds a whole trial to `commands` and returns its costs. After Ctrl-C it adds and returns nothing.
  std::optional<std::vector<double>> run_trial(std::span<const size_t> order, std::vector<CommandTimes>& commands) {
    // Preparing first lets the commands start together.
    for (const size_t command : order) {
      lanes_[command].prepare();
      while (is_any_lane_busy()) advance_lanes();
    }
    trial_runs_.assign(lanes_.size(), {});
    auto costs = trials_.run(order, {.start = [&](size_t command) { lanes_[command].start(); },
                                     .next_finished = [&] { return next_finished(); }});
    if (!costs) return std::nullopt;
    for (size_t index = 0; index < commands.size(); ++index) {
      commands[index].runs.insert(commands[index].runs.end(), trial_runs_[index].begin(), trial_runs_[index].end());
      commands[index].trial_seconds.push_back((*costs)[index]);
    }
    return costs;
  }

  SharingObservations observations() { return watch_.conclude(); }

 private:
  [[nodiscard]] bool is_any_lane_busy() const { return std::ranges::any_of(lanes_, &Lane::is_busy); }

  /// A failure is thrown only when the other runs have ended, so that the cleanup finds nothing running.
  std::optional<FinishedRun> next_finished() {
    while (finished_.empty() && is_any_lane_busy()) advance_lanes();
    if (!finished_.empty()) {
      const FinishedRun run = finished_.front();
      finished_.pop_front();
      return run;
    }
    for (const Lane& lane : lanes_) {
      if (const auto& failure = lane.failure()) throw could_not_measure("{}", *failure);
    }
    return std::nullopt;
  }

  /// Waits until a lane can take a step or a look is due, and does that.
  void advance_lanes() {
    std::vector<pollfd> replies;
    std::vector<SharingWatch::Subject> subjects;
    for (size_t index = 0; index < lanes_.size(); ++index) {
      const Lane& lane = lanes_[index];
      replies.push_back({.fd = lane.is_busy() ? lane.descriptor() : -1, .events = POLLIN});
      if (lane.is_running_command()) subjects.push_back({index, lane.ancestor()});
    }
    watch_.look_if_due(subjects);
    poll(replies.data(), replies.size(), static_cast<int>(watch_.time_to_next_look().count()));

    pass_on_interrupt();
    for (size_t index = 0; index < lanes_.size(); ++index) {
      if (replies[index].revents != 0) advance_lane(index);
    }
  }

  void advance_lane(size_t index) {
    if (const std::optional<Lane::Run> run = lanes_[index].advance()) {
      trial_runs_[index].push_back(run->timed);
      finished_.push_back({index, run->start_seconds, run->end_seconds, run->timed.usage.cpu_seconds()});
    }
    if (lanes_[index].failure()) std::ranges::for_each(lanes_, &Lane::stop);
  }

  void pass_on_interrupt() {
    if (!interrupted() || interrupt_was_passed_on_) return;
    interrupt_was_passed_on_ = true;
    std::ranges::for_each(lanes_, &Lane::interrupt);
    std::ranges::for_each(lanes_, &Lane::stop);
  }

  int core_;
  SharingWatch watch_;
  std::deque<Lane> lanes_;
  Trials trials_;
  std::deque<FinishedRun> finished_;
  std::vector<std::vector<TimedRun>> trial_runs_;
  bool interrupt_was_passed_on_ = false;
};

}  // namespace

void measure_on_shared_core(const std::vector<Contender>& contenders, const SessionOptions& options,
                            const std::vector<CounterEvent>& events, Session& session) {
  SharedCore core(contenders, events, options.ignore_failure);
  const auto start = std::chrono::steady_clock::now();
  const WholeRoundRunner runner{
      .run =
          [&](std::span<const size_t> order) {
            return interrupted() ? std::nullopt : core.run_trial(order, session.commands);
          },
      .elapsed_seconds =
          [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); },
      .progress = [&](size_t done, size_t expected) { options.report_progress("trials", done, expected); }};
  options.report_progress("trials", 0, options.limits.min_rounds);
  const auto costs = run_whole_rounds(contenders.size(), options.limits, std::random_device()(), runner);
  if (costs.front().empty()) throw Error(ErrorKind::interrupted, "interrupted before the first trial was finished");

  session.comparisons = compare_with_first(costs);
  session.interrupted = interrupted();
  session.warnings = sharing_warnings(session, core.observations());
}

}  // namespace whittle::stopwatch
