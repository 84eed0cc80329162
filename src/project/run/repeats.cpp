#include "project/run/repeats.h"

#include <fmt/core.h>
#include <unistd.h>

#include "project/run/seeds.h"

namespace whittle {

std::optional<Variation> repeat_runs(uint64_t times, const std::function<Profile*()>& run_once) {
  VariationTally tally;
  Profile* last = nullptr;
  for (uint64_t run = 1; run <= times; ++run) {
    last = run_once();
    if (last == nullptr || times == 1) return std::nullopt;
    tally.add(*last);
  }
  Variation variation = tally.result();
  if (last != nullptr && !variation.identical()) {
    last->mark_unrepeatable(fmt::format("{} runs of it did not give the same counts", times));
  }
  return variation;
}

RepeatedMeasurement repeat_command(
    const RunOptions& options,
    const std::function<Measurement(const RunOptions&, uint64_t number, uint64_t runs)>& measure_once) {
  const off_t input_start = lseek(options.input, 0, SEEK_CUR);  // This fails, harmlessly, for a pipe.
  const uint64_t runs = options.repeat * options.seeds;
  uint64_t number = 0;
  int first_status = 0;
  bool are_comparable = true;
  const auto measure_next = [&](const RunOptions& seeded) {
    if (++number > 1 && input_start >= 0) lseek(options.input, input_start, SEEK_SET);
    Measurement measurement = measure_once(seeded, number, runs);
    Profile& profile = measurement.profile;
    if (number == 1) first_status = profile.exit_status;
    are_comparable = runs == 1 || (profile.signal == 0 && profile.exit_status == first_status);
    if (!are_comparable) {
      const std::string seed = options.seeds > 1 ? fmt::format(" under seed {}", seeded.settings.seed) : "";
      profile.warnings.push_back(fmt::format("run {} of {} ended with status {}{}, so the runs were not compared",
                                             number, runs, profile.exit_status, seed));
      if (options.seeds == 1) profile.mark_unrepeatable("its runs did not end in the same way");
    }
    return measurement;
  };
  const auto profile_of = [&](Measurement& measurement) { return are_comparable ? &measurement.profile : nullptr; };

  RepeatedMeasurement repeated;
  repeated.variation = repeat_runs(options.repeat, [&] {
    repeated.last = {};  // So that it is not in memory beside the next.
    SeededRun<Measurement> seeded = run_under_seeds<Measurement>(options, measure_next, profile_of);
    repeated.last = std::move(seeded.run);
    repeated.seeds = std::move(seeded.seeds);
    return profile_of(repeated.last);
  });
  return repeated;
}

}  // namespace whittle
