#include "project/store/profile_destinations.h"

#include "base/error.h"

namespace whittle {

ProfileDestinations::ProfileDestinations(std::optional<Path> output) : output_(std::move(output)) {
  if (output_) check_writable(*output_);
  // With an output file, nothing is lost if the folder turns out to be unwritable. It is still made now, so that the
  // program sees the same files in its first run as in later ones.
  try_to_remember([&] { output_ ? recent_.create_folder() : recent_.prepare(); });
}

void ProfileDestinations::save(const Measurement& measurement) {
  const std::string encoded = encode_profile(measurement.profile, measurement.compressed_texts);
  try_to_remember([&] { recent_.add(measurement.profile, encoded); });
  try {
    if (output_) write_file_atomically(*output_, encoded);
  } catch (const Error& error) {
    if (!is_remembered_) throw;
    throw could_not_measure("{}. The profile is kept in {}", error.what(), recent_.last().string());
  }
}

/// With an output file, a folder that cannot hold `.whittle` is no failure.
void ProfileDestinations::try_to_remember(const std::function<void()>& step) {
  try {
    if (is_remembered_) step();
  } catch (const Error&) {
    if (!output_) throw;
    is_remembered_ = false;
  }
}

}  // namespace whittle
