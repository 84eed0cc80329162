#include "project/run/repeats.h"

#include <fmt/core.h>
#include <unistd.h>

namespace whittle {

std::optional<Variation> repeat_runs(uint64_t times, const std::function<const Profile*(uint64_t run)>& run_once) {
  VariationTally tally;
  for (uint64_t run = 1; run <= times; ++run) {
    const Profile* const profile = run_once(run);
    if (profile == nullptr || times == 1) return std::nullopt;
    tally.add(*profile);
  }
  return tally.result();
}

RepeatedMeasurement repeat_command(uint64_t times, int input,
                                   const std::function<Measurement(uint64_t run)>& measure_once) {
  const off_t input_start = lseek(input, 0, SEEK_CUR);  // This fails, harmlessly, for a pipe.
  RepeatedMeasurement repeated;
  int first_status = 0;
  repeated.variation = repeat_runs(times, [&](uint64_t run) -> const Profile* {
    if (run > 1 && input_start >= 0) lseek(input, input_start, SEEK_SET);
    repeated.last = {};  // Only one profile is in memory at a time.
    repeated.last = measure_once(run);
    Profile& profile = repeated.last.profile;
    if (run == 1) first_status = profile.exit_status;
    if (times == 1 || (profile.signal == 0 && profile.exit_status == first_status)) return &profile;
    profile.warnings.push_back(fmt::format("run {} of {} ended with status {}, so the runs were not compared", run,
                                           times, profile.exit_status));
    return nullptr;
  });
  return repeated;
}

}  // namespace whittle
