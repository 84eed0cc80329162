#include "clock/pg_timing_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace whittle::clock {
namespace {

double percent_of_reads(uint64_t count, uint64_t total) {
  return 100 * static_cast<double>(count) / static_cast<double>(std::max<uint64_t>(total, 1));
}

class Pg19Table {
 public:
  Pg19Table(std::string_view first_heading, uint64_t total)
      : text_(fmt::format("{:>19}   {:>10} {:>10} {:>10}\n", first_heading, "% of total", "running %", "count")),
        total_(total) {}

  void add_row(uint64_t nanoseconds, uint64_t count) {
    running_ += count;
    text_ += fmt::format("{:19}   {:10.4f} {:10.4f} {:10}\n", nanoseconds, percent_of_reads(count, total_),
                         percent_of_reads(running_, total_), count);
  }
  void skip_to_last_row(uint64_t nanoseconds, uint64_t count) {
    text_ += "...\n";
    running_ = total_ - count;
    add_row(nanoseconds, count);
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  uint64_t total_;
  uint64_t running_ = 0;
};

std::string pg19_exact_table(const DifferenceCounts& differences, double cutoff_percent) {
  constexpr int64_t exact_limit_ns = 10'000;
  DifferenceCounts listed = up_to_cutoff(differences, cutoff_percent);
  listed.erase(listed.lower_bound(exact_limit_ns), listed.end());
  Pg19Table table("ns", total_of(differences));
  for (const auto& [nanoseconds, count] : listed) table.add_row(nanoseconds, count);
  if (listed.size() < differences.size()) {
    const auto& [largest_ns, count] = *differences.rbegin();
    table.skip_to_last_row(largest_ns, count);
  }
  return table.text();
}

}  // namespace

std::string pg_opening(PgLayout layout, double seconds) {
  return fmt::format("Testing timing overhead for {} second{}.\n{}", seconds, seconds == 1 ? "" : "s",
                     layout == PgLayout::pg19 ? "\n" : "");
}

std::string pg15_results(const ClockSample& sample) {
  std::string text =
      fmt::format("Per loop time including overhead: {:.2f} ns\nHistogram of timing durations:\n", sample.ns_per_read);
  text += fmt::format("{:>6}   {:>10} {:>10}\n", "< us", "% of total", "count");
  DifferenceCounts microseconds;
  for (const auto& [nanoseconds, count] : sample.differences_ns) microseconds[nanoseconds / 1000] += count;
  const uint64_t total = total_of(microseconds);
  uint64_t limit = 1;
  for (const uint64_t count : power_of_two_buckets(microseconds)) {
    text += fmt::format("{:6}    {:9.5f} {:10}\n", limit, percent_of_reads(count, total), count);
    limit *= 2;
  }
  return text;
}

std::string pg19_results(const ClockSample& sample, double cutoff_percent) {
  Pg19Table histogram("<= ns", total_of(sample.differences_ns));
  uint64_t limit = 1;
  for (const uint64_t count : power_of_two_buckets(sample.differences_ns)) {
    histogram.add_row(limit - 1, count);
    limit *= 2;
  }
  return fmt::format(
      "Average loop time including overhead: {:.2f} ns\nHistogram of timing durations:\n{}\n"
      "Observed timing durations up to {:.4f}%:\n{}",
      sample.ns_per_read, histogram.text(), cutoff_percent, pg19_exact_table(sample.differences_ns, cutoff_percent));
}

std::string pg19_tsc_summary(const std::optional<CpuCounter>& usable, const std::string& kernel_source) {
  if (!usable) return "\nTSC clock source is not usable. It needs RDTSCP and an invariant TSC.\n";
  const bool chosen = usable->adjustable || kernel_source == "tsc";
  return fmt::format(
      "\nTSC frequency in use: {:.0f} kHz\nTSC frequency from calibration: {:.0f} kHz\n"
      "TSC clock source will {}be used by default, unless timing_clock_source is set to '{}'.\n",
      usable->khz_in_use(), usable->measured_khz, chosen ? "" : "not ", chosen ? "system" : "tsc");
}

std::string pg_time_warp(PgLayout layout, double step_back_ns) {
  const bool in_microseconds = layout == PgLayout::pg15;
  return fmt::format("Detected clock going backwards in time.\nTime warp: -{:.0f} {}\n",
                     std::ceil(in_microseconds ? step_back_ns / 1000 : step_back_ns), in_microseconds ? "us" : "ns");
}

}  // namespace whittle::clock
