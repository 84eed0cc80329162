#pragma once

#include <sys/stat.h>

#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "profile/profile_file.h"
#include "profile/source_finder.h"

namespace whittle {

/// What tells whether a source file is still the one that was compiled.
struct SourceOrigin {
  std::filesystem::file_time_type built;  ///< When the binary was last modified.
  std::optional<Md5> md5;
  bool packaged = false;             ///< The binary was built elsewhere, so a relative path means nothing here.
  std::vector<Path> binary_folders;  ///< For a relative path, the folders of the binaries that have code from the file.
};

/// Copies source files into a profile.
class Snapshot {
 public:
  /// `SourceFinder` explains the arguments.
  explicit Snapshot(Path directory, std::vector<std::string> source_map = {})
      : directory_(std::move(directory)), source_map_(std::move(source_map)) {}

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
  [[nodiscard]] bool is_worth_preparing(size_t size) const;

  Path directory_;
  std::vector<std::string> source_map_;
  std::map<Version, Text> prepared_;
  size_t prepared_size_ = 0;
};

}  // namespace whittle
