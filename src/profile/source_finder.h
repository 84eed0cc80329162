#pragma once

// Debug information gives a source file's path as the compiler saw it. After -ffile-prefix-map that path is relative,
// to a folder that nothing records, and many folders have a main.c. So a relative path is tried in each likely folder,
// and a file is taken only if it fits what the profile knows of it, and no different file fits too.

#include <array>
#include <span>

#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

using Md5 = std::array<uint8_t, 16>;
Md5 md5_of(std::string_view text);

/// Throws `bad_input` unless each of `source_map` is OLD=NEW. `option` is what the user called it.
void check_source_map(std::span<const std::string> source_map, std::string_view option);

/// The distinct files that a relative `path` may mean: the one in `directory`, and the nearest in or above each of
/// `binary_folders`.
std::vector<Path> source_candidates(const Path& path, const Path& directory, std::span<const Path> binary_folders);

class SourceFinder {
 public:
  /// `source_map` has the user's OLD=NEW. Relative paths, NEW among them, are tried in `directory`.
  SourceFinder(const Profile& profile, Path directory, std::span<const std::string> source_map)
      : profile_(profile), directory_(std::move(directory)), source_map_(source_map) {}

  /// Where the user has said that one of the profile's files is, if it is there.
  [[nodiscard]] std::optional<Path> mapped(Index file) const;
  /// Where one of the profile's files is, going by its own path. `md5` is the compiler's checksum of it.
  std::optional<Path> find(Index file, std::span<const Path> binary_folders, const std::optional<Md5>& md5 = {});

  /// Names the mappings that lead nowhere, and the files for which `find` turned down all that it found.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Evidence {
    uint32_t last_line = 0;
    std::vector<const Function*> functions;  ///< Those whose definition has a known line.
  };

  const Evidence& evidence_of(Index file);
  static bool fits(std::string_view text, const Evidence& evidence);

  const Profile& profile_;
  Path directory_;
  std::span<const std::string> source_map_;
  std::vector<Evidence> evidence_;
  std::vector<Index> doubtful_;
};

}  // namespace whittle
