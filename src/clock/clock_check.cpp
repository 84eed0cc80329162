#include "clock/clock_check.h"

#include <algorithm>

#include "base/interrupt.h"
#include "clock/affinity.h"

namespace whittle::clock {
namespace {

/// The run's time is divided in these proportions.
constexpr double first_clock_shares = 5;
constexpr double other_clock_shares = 1;
constexpr double across_cores_shares = 1.5;

/// Divides what is left of the time, so that a late step does not make the whole run late.
class TimeBudget {
 public:
  TimeBudget(const ReferenceClock& reference, double seconds, double shares)
      : reference_(reference), deadline_(reference() + static_cast<int64_t>(seconds * 1e9)), shares_left_(shares) {}

  double take_seconds(double shares) {
    constexpr double least_seconds = 0.001;
    const double seconds = static_cast<double>(deadline_ - reference_()) / 1e9 * shares / shares_left_;
    shares_left_ -= shares;
    return std::max(seconds, least_seconds);
  }

 private:
  const ReferenceClock& reference_;
  int64_t deadline_;
  double shares_left_;
};

std::optional<Drift> drift_between(const ClockResult& result, const DatedReading& first, const DatedReading& second) {
  const auto elapsed_ns = static_cast<double>(second.reference_ns - first.reference_ns);
  if (result.clock.kind == ClockKind::cpu_time || !result.sample.step_ns || elapsed_ns <= 0) return std::nullopt;
  const double advance_ns = static_cast<double>(second.reading - first.reading) * result.clock.ns_per_unit;
  // A coarse clock can lag by two steps.
  const double error_ns =
      static_cast<double>(first.uncertainty_ns + second.uncertainty_ns) + 2 * *result.sample.step_ns;
  return Drift{(advance_ns / elapsed_ns - 1) * 1e6, error_ns / elapsed_ns * 1e6};
}

/// The whole run measures the counter's rate far better than the calibration did.
void refine_counter_rate(ClockCheck& check) {
  const double khz_in_use = check.counter->khz_in_use();
  for (ClockResult& result : check.clocks) {
    if (result.clock.kind != ClockKind::counter || !result.drift) continue;
    check.counter->measured_khz = khz_in_use * (1 + result.drift->ppm / 1e6);
    if (khz_in_use != check.counter->stated_khz) result.drift.reset();  // It has no rate of its own to drift from.
  }
}

}  // namespace

std::vector<ClockResult> test_clocks(const std::vector<Clock>& clocks, const ReferenceClock& reference, double seconds,
                                     const ClockProgress& progress) {
  const std::vector<int> cpus = allowed_cpus();
  const auto core_tests = cpus.size() > 1 ? std::ranges::count(clocks, true, &Clock::test_across_cores) : 0;
  TimeBudget budget(reference, seconds,
                    first_clock_shares + other_clock_shares * static_cast<double>(clocks.size() - 1) +
                        across_cores_shares * static_cast<double>(core_tests));

  // Without pinning, a move between cores that disagree would look like a step back on one core.
  const PinnedToCpu pin;
  std::vector<DatedReading> first_readings;
  first_readings.reserve(clocks.size());
  for (const Clock& clock : clocks) first_readings.push_back(take_dated_reading(clock, reference));

  std::vector<ClockResult> results;
  for (const Clock& clock : clocks) {
    if (progress) progress(results.size(), clocks.size(), clock.name);
    const double shares = results.empty() ? first_clock_shares : other_clock_shares;
    ClockResult& result = results.emplace_back(ClockResult{clock});
    result.sample = sample_clock(clock, reference, budget.take_seconds(shares));
    if (clock.test_across_cores && core_tests > 0) {
      result.across_cores = test_core_order(clock, reference, cpus, budget.take_seconds(across_cores_shares));
    }
    if (interrupted()) break;
  }
  for (size_t index = 0; index < results.size(); ++index) {
    results[index].drift =
        drift_between(results[index], first_readings[index], take_dated_reading(clocks[index], reference));
  }
  return results;
}

std::vector<std::string> machine_clock_names() {
  std::vector<Clock> clocks = system_clocks();
  if (const auto counter = find_cpu_counter())
    clocks.insert(clocks.end(), counter->clocks.begin(), counter->clocks.end());
  std::vector<std::string> names(clocks.size());
  std::ranges::transform(clocks, names.begin(), &Clock::name);
  return names;
}

ClockCheck check_machine_clocks(double seconds, const ClockProgress& progress) {
  const int64_t start = kernel_time_ns();
  ClockCheck check{.sources = kernel_clock_sources(), .counter = find_cpu_counter()};
  std::vector<Clock> clocks = system_clocks();
  if (check.counter) clocks.insert(clocks.end(), check.counter->clocks.begin(), check.counter->clocks.end());
  std::vector<std::optional<bool>> system_calls(clocks.size());
  std::ranges::transform(clocks, system_calls.begin(), needs_system_call);

  const double spent_seconds = static_cast<double>(kernel_time_ns() - start) / 1e9;
  check.clocks = test_clocks(clocks, kernel_time_ns, std::max(seconds - spent_seconds, seconds / 2), progress);
  for (size_t index = 0; index < check.clocks.size(); ++index) check.clocks[index].system_call = system_calls[index];
  if (check.counter) refine_counter_rate(check);
  check.interrupted = interrupted();
  return check;
}

}  // namespace whittle::clock
