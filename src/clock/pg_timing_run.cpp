#include "clock/pg_timing_run.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "clock/clock_verdict.h"
#include "clock/host_counter.h"
#include "output/terminal.h"

namespace whittle::clock {
namespace {

struct PgTest {
  std::string heading;
  Clock clock;
};

std::optional<CpuCounter> tsc_usable_by_postgres() {
  std::optional<CpuCounter> counter = find_cpu_counter();
  const bool has_both_reads = counter && counter->clocks.size() == 2;
  return has_both_reads && counter->invariant ? counter : std::nullopt;
}

std::vector<PgTest> pg_tests(PgLayout layout, const std::optional<CpuCounter>& tsc) {
  if (layout == PgLayout::pg15) return {{"", monotonic_clock_in_microseconds()}};
  std::vector<PgTest> tests = {{"System clock source: clock_gettime (CLOCK_MONOTONIC)\n", monotonic_clock()}};
  if (tsc) {
    tests.push_back({"\nClock source: RDTSCP\n", tsc->clocks.front()});
    tests.push_back({"\nFast clock source: RDTSC\n", tsc->clocks.back()});
  }
  return tests;
}

}  // namespace

int run_in_pg_layout(const PgTimingRun& run) {
  catch_first_interrupt();
  const bool with_tsc = run.layout == PgLayout::pg19 && host_counter_is_tsc();
  const std::optional<CpuCounter> tsc = with_tsc ? tsc_usable_by_postgres() : std::nullopt;
  const std::vector<PgTest> tests = pg_tests(run.layout, tsc);
  const double seconds_each = run.strict ? run.seconds : run.seconds / static_cast<double>(tests.size());

  print_text(stdout, pg_opening(run.layout, run.seconds));
  std::vector<std::string> warnings;
  for (const PgTest& test : tests) {
    print_text(stdout, test.heading);
    const ClockSample sample = sample_clock(test.clock, kernel_time_ns, seconds_each);
    if (sample.backwards > 0) {
      print_text(stderr, pg_time_warp(run.layout, sample.largest_step_back_ns));
      return static_cast<int>(ExitStatus::check_failed);
    }
    print_text(stdout, run.layout == PgLayout::pg15 ? pg15_results(sample) : pg19_results(sample, run.cutoff_percent));
    if (sample.was_preempted() && warnings.empty()) warnings.push_back(preemption_warning(sample));
    if (interrupted()) return interrupted_status;
  }
  if (with_tsc) print_text(stdout, pg19_tsc_summary(tsc, kernel_clock_sources().current));
  if (!run.strict) print_warnings(warnings);
  return 0;
}

}  // namespace whittle::clock
