#include "clock/clock_sample.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/interrupt.h"

namespace whittle::clock {
namespace {

/// Reads are timed in batches of about this length: long against a reading of the reference, and so short against
/// the scheduler's time slice that few are preempted, however busy the core. The median batch gives the cost.
constexpr int64_t batch_ns = 50'000;
constexpr size_t largest_batch = 1 << 15;

class BatchCosts {
 public:
  void add(int64_t elapsed_ns, size_t reads) {
    ++batches_[std::llround(static_cast<double>(elapsed_ns) / static_cast<double>(reads) / grain_ns)];
  }
  /// Zero where the reference is too coarse to time a batch.
  [[nodiscard]] double median_ns_per_read() const {
    if (batches_.contains(0)) return 0;
    return static_cast<double>(up_to_cutoff(batches_, 50).rbegin()->first) * grain_ns;
  }

 private:
  static constexpr double grain_ns = 0.01;
  DifferenceCounts batches_;
};

/// Reads after pauses of many lengths. A tight loop is so regular that it would hide how fine the clock is.
void read_unevenly(const Clock& clock, const ReferenceClock& reference, int64_t deadline, DifferenceTally& tally) {
  constexpr int passes = 16;
  constexpr int longest_pause = 256;
  for (int pass = 0; pass < passes && reference() < deadline; ++pass) {
    int64_t previous = clock.read();
    for (int pause = 0; pause < longest_pause; ++pause) {
      const volatile int spins = pause;  // Volatile, so that the compiler keeps the empty loop.
      for (int spin = 0; spin < spins; ++spin) {
      }
      previous = clock.read_many(previous, 1, tally);
    }
  }
}

DifferenceCounts in_nanoseconds(const DifferenceCounts& counts, double ns_per_unit) {
  DifferenceCounts scaled;
  for (const auto& [units, count] : counts) scaled[std::llround(static_cast<double>(units) * ns_per_unit)] += count;
  return scaled;
}

std::optional<double> step_from(DifferenceCounts even, const DifferenceCounts& uneven, double ns_per_unit) {
  for (const auto& [units, count] : uneven) even[units] += count;
  const std::optional<double> units = true_step(even);
  return units ? std::optional(*units * ns_per_unit) : std::nullopt;
}

}  // namespace

double ClockSample::share_under_microsecond() const {
  const uint64_t under = total_of({differences_ns.begin(), differences_ns.lower_bound(1000)});
  return static_cast<double>(under) / static_cast<double>(std::max<uint64_t>(total_of(differences_ns), 1));
}

ClockSample sample_clock(const Clock& clock, const ReferenceClock& reference, double seconds) {
  DifferenceTally tally;
  DifferenceTally uneven;
  BatchCosts costs;
  ClockSample sample;
  const auto duration_ns = static_cast<int64_t>(seconds * 1e9);
  const int64_t deadline = reference() + duration_ns;
  read_unevenly(clock, reference, deadline - duration_ns / 10 * 9, uneven);

  const int64_t start = reference();
  int64_t now = start;
  int64_t last_reading = clock.read();
  size_t batch = 16;
  do {
    const int64_t batch_start = reference();
    // The gap between batches is our own work, so it is left out of the histogram; a step back in it still counts.
    const int64_t first_reading = clock.read();
    if (first_reading < last_reading) tally.add_step_back(last_reading - first_reading);
    last_reading = clock.read_many(first_reading, batch, tally);
    now = reference();
    sample.reads += batch + 1;
    costs.add(now - batch_start, batch + 1);
    if (now - batch_start < batch_ns && batch < largest_batch) batch *= 2;
  } while (now < deadline && !interrupted());

  sample.ns_per_read_with_preemption = static_cast<double>(now - start) / static_cast<double>(sample.reads);
  const double median_ns = costs.median_ns_per_read();
  sample.ns_per_read = median_ns > 0 ? median_ns : sample.ns_per_read_with_preemption;
  const DifferenceCounts counts = tally.counts();
  sample.differences_ns = in_nanoseconds(counts, clock.ns_per_unit);
  sample.step_ns = step_from(counts, uneven.counts(), clock.ns_per_unit);
  sample.backwards = tally.steps_back() + uneven.steps_back();
  sample.largest_step_back_ns =
      static_cast<double>(std::max(tally.largest_step_back(), uneven.largest_step_back())) * clock.ns_per_unit;
  return sample;
}

DatedReading take_dated_reading(const Clock& clock, const ReferenceClock& reference) {
  constexpr int attempts = 16;
  DatedReading best{.uncertainty_ns = std::numeric_limits<int64_t>::max()};
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const int64_t before = reference();
    const int64_t reading = clock.read();
    const int64_t half_gap = (reference() - before) / 2;
    if (half_gap < best.uncertainty_ns) best = {reading, before + half_gap, half_gap};
  }
  return best;
}

}  // namespace whittle::clock
