#include "stopwatch/rounds.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "stopwatch/comparison.h"

namespace whittle::stopwatch {
namespace {

bool all_settled(const std::vector<std::vector<double>>& times) {
  if (times.size() == 1) return is_settled(times.front());
  return std::all_of(times.begin() + 1, times.end(),
                     [&](const std::vector<double>& candidate) { return is_settled(times.front(), candidate); });
}

size_t expected_rounds(const RoundLimits& limits, size_t done, double seconds_each) {
  const double affordable = std::ceil(limits.max_seconds / std::max(seconds_each, 1e-9) * static_cast<double>(done));
  const auto capped = static_cast<size_t>(std::min(affordable, static_cast<double>(limits.max_rounds)));
  return std::max({capped, limits.min_rounds, done});
}

}  // namespace

std::vector<std::vector<double>> run_rounds(size_t commands, const RoundLimits& limits, uint64_t seed,
                                            const RoundRunner& runner) {
  const auto take_turns = [&](std::span<const size_t> order) -> std::optional<std::vector<double>> {
    std::vector<double> round(commands);
    for (const size_t command : order) {
      const std::optional<double> seconds = runner.run(command);
      if (!seconds) return std::nullopt;
      round[command] = *seconds;
    }
    return round;
  };
  return run_whole_rounds(commands, limits, seed, {take_turns, runner.elapsed_seconds, runner.progress});
}

std::vector<std::vector<double>> run_whole_rounds(size_t commands, const RoundLimits& limits, uint64_t seed,
                                                  const WholeRoundRunner& runner) {
  std::vector<std::vector<double>> times(commands);
  std::vector<size_t> order(commands);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(seed);
  size_t next_look = limits.min_rounds;

  for (size_t done = 1; done <= limits.max_rounds; ++done) {
    std::ranges::shuffle(order, random);
    const std::optional<std::vector<double>> round = runner.run(order);
    if (!round) return times;
    for (size_t command = 0; command < commands; ++command) times[command].push_back((*round)[command]);

    const double seconds_each = runner.elapsed_seconds() / static_cast<double>(commands);
    if (runner.progress) runner.progress(done, expected_rounds(limits, done, seconds_each));
    if (done >= limits.min_rounds && seconds_each >= limits.max_seconds) break;
    if (done >= next_look && done < limits.max_rounds && seconds_each >= limits.min_seconds) {
      if (all_settled(times)) break;
      next_look = done + done / 4;  // Spacing the looks keeps their total cost in proportion to the last one.
    }
  }
  return times;
}

}  // namespace whittle::stopwatch
