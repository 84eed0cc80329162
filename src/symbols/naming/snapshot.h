#pragma once

#include <sys/stat.h>

#include <array>
#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "profile/profile_file.h"

namespace whittle {

using Md5 = std::array<uint8_t, 16>;

/// What tells whether a source file is still the one that was compiled.
struct SourceOrigin {
  std::filesystem::file_time_type built;  ///< When the binary was last modified.
  std::optional<Md5> md5;
  bool packaged = false;  ///< The binary was built elsewhere, so a relative path means nothing here.
};

/// Copies source files into a profile.
class Snapshot {
 public:
  /// Relative paths are tried in `directory`.
  explicit Snapshot(Path directory) : directory_(std::move(directory)) {}

  /// Reads and compresses a large file that is likely to be needed, while the program runs. For an amalgamation, doing
  /// so afterwards would take longer than all the rest of the work.
  void prepare(std::string_view path, bool has_md5);

  /// Gives the profile's files their text, and marks and warns of stale ones. `origins` has an entry for each file.
  CompressedTexts take(Profile& profile, std::span<const SourceOrigin> origins);

 private:
  struct Text {
    std::string plain;
    std::optional<Md5> md5;
    std::string compressed;
  };
  /// Identifies one file at one time, because the program may change its own source after `prepare`.
  using Version = std::tuple<dev_t, ino_t, time_t, long>;

  static Version version_of(const struct stat& status);

  Path directory_;
  std::map<Version, Text> prepared_;
  size_t prepared_size_ = 0;
};

}  // namespace whittle
