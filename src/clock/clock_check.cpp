#include "clock/clock_check.h"

#include <algorithm>

#include "base/interrupt.h"
#include "clock/affinity.h"

namespace whittle::timing {
namespace {

/// Shares of the time: of the first clock, of each other one, and of each test across cores.
constexpr double first_clock_shares = 5;
constexpr double other_clock_shares = 1;
constexpr double across_cores_shares = 1.5;

/// Divides what is left of the time, so that a late step does not make the whole run late.
class TimeBudget {
 public:
  TimeBudget(const Reference& reference, double seconds, double shares)
      : reference_(reference), deadline_(reference() + static_cast<int64_t>(seconds * 1e9)), shares_left_(shares) {}

  double take_seconds(double shares) {
    constexpr double least_seconds = 0.001;
    const double seconds = static_cast<double>(deadline_ - reference_()) / 1e9 * shares / shares_left_;
    shares_left_ -= shares;
    return std::max(seconds, least_seconds);
  }

 private:
  const Reference& reference_;
  int64_t deadline_;
  double shares_left_;
};

std::optional<Drift> drift_between(const ClockResult& result, const Fix& first, const Fix& second) {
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

std::vector<ClockResult> test_clocks(const std::vector<Clock>& clocks, const Reference& reference, double seconds,
                                     const ClockProgress& progress) {
  const std::vector<int> cpus = allowed_cpus();
  const auto core_tests = cpus.size() > 1 ? std::ranges::count(clocks, true, &Clock::test_across_cores) : 0;
  TimeBudget budget(reference, seconds,
                    first_clock_shares + other_clock_shares * static_cast<double>(clocks.size() - 1) +
                        across_cores_shares * static_cast<double>(core_tests));

  const PinnedToCpu pin;  // Or a move between cores that disagree would look like a step back on one.
  std::vector<Fix> first_fixes;
  first_fixes.reserve(clocks.size());
  for (const Clock& clock : clocks) first_fixes.push_back(take_fix(clock, reference));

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
    results[index].drift = drift_between(results[index], first_fixes[index], take_fix(clocks[index], reference));
  }
  return results;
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

}  // namespace whittle::timing
