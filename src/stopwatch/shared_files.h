#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/files.h"
#include "stopwatch/stopwatch.h"

namespace whittle::stopwatch {

/// A file that changed while several commands used it.
struct ContestedFile {
  Path path;
  std::vector<size_t> commands;
};

/// Every path that the words of `invocation` could name, as in `-o out`, `of=out` and a shell's `>out`.
std::set<Path> paths_named_by(const Invocation& invocation);

/// Finds the files that several commands use and that do not stay as they are.
class SharedFiles {
 public:
  void note_use(size_t command, const Path& path);
  /// Frequent calls also catch a file that comes and goes.
  void look_for_changes();
  [[nodiscard]] std::vector<ContestedFile> contested() const;

 private:
  struct Version {
    int64_t changed_seconds = 0;
    int64_t changed_nanoseconds = 0;
    int64_t bytes = 0;
    bool operator==(const Version&) const = default;
  };
  struct UsedFile {
    std::optional<Version> first_version;
    std::set<size_t> commands;
    bool has_changed = false;
  };

  /// Nothing unless `path` is a regular file.
  static std::optional<Version> version_of(const Path& path);

  std::map<Path, UsedFile> files_;
};

}  // namespace whittle::stopwatch
