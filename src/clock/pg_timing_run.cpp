#include "clock/pg_timing_run.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "clock/clock_verdict.h"
#include "output/terminal.h"

namespace whittle::cli {
namespace {

struct PgTest {
  std::string heading;
  timing::Clock clock;
};

#if defined(__x86_64__)
constexpr bool pg19_tests_tsc = true;
#else
constexpr bool pg19_tests_tsc = false;
#endif

std::optional<timing::CpuCounter> tsc_usable_by_postgres() {
  std::optional<timing::CpuCounter> counter = timing::find_cpu_counter();
  return counter && counter->invariant && counter->clocks.size() == 2 ? counter : std::nullopt;
}

std::vector<PgTest> pg_tests(PgLayout layout, const std::optional<timing::CpuCounter>& tsc) {
  if (layout == PgLayout::pg15) return {{"", timing::monotonic_clock_in_microseconds()}};
  std::vector<PgTest> tests = {{"System clock source: clock_gettime (CLOCK_MONOTONIC)\n", timing::monotonic_clock()}};
  if (tsc) {
    tests.push_back({"\nClock source: RDTSCP\n", tsc->clocks.front()});
    tests.push_back({"\nFast clock source: RDTSC\n", tsc->clocks.back()});
  }
  return tests;
}

}  // namespace

int run_in_pg_layout(const PgTimingRun& run) {
  catch_first_interrupt();
  const bool with_tsc = run.layout == PgLayout::pg19 && pg19_tests_tsc;
  const std::optional<timing::CpuCounter> tsc = with_tsc ? tsc_usable_by_postgres() : std::nullopt;
  const std::vector<PgTest> tests = pg_tests(run.layout, tsc);
  const double seconds_each = run.strict ? run.seconds : run.seconds / static_cast<double>(tests.size());

  print_text(stdout, pg_opening(run.layout, run.seconds));
  std::vector<std::string> warnings;
  for (const PgTest& test : tests) {
    print_text(stdout, test.heading);
    const timing::ClockSample sample = timing::sample_clock(test.clock, timing::kernel_time_ns, seconds_each);
    if (sample.backwards > 0) {
      print_text(stderr, pg_time_warp(run.layout, sample.largest_step_back_ns));
      return static_cast<int>(ExitStatus::check_failed);
    }
    print_text(stdout, run.layout == PgLayout::pg15 ? pg15_results(sample) : pg19_results(sample, run.cutoff_percent));
    if (sample.was_preempted() && warnings.empty()) warnings.push_back(timing::preemption_warning(sample));
    if (interrupted()) return interrupted_status;
  }
  if (with_tsc) print_text(stdout, pg19_tsc_summary(tsc, timing::kernel_clock_sources().current));
  if (!run.strict) print_warnings(warnings);
  return 0;
}

}  // namespace whittle::cli
