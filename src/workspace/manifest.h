#pragma once

// Reusing a work tree must give the build that a fresh one would. The manifest lists a tree as its last finished build
// left it. Whatever differs from that list is debris (of a benchmark, or of a build that was killed) and is removed.

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "workspace/revision.h"

namespace whittle {

class Manifest {
 public:
  /// The tree at `top` as it is now, with `edits` laid over it.
  static Manifest of_tree(const Path& top, const std::vector<Edit>& edits = {});
  /// Empty where the file is missing or was saved for another `recipe`.
  static Manifest load(const Path& file, const std::string& recipe);
  void save(const Path& file, const std::string& recipe) const;

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  void remove_unlisted(const Path& top) const;
  /// Also removes the files that changed since, and the edits: what stays is source that git knows, and products.
  void remove_all_debris(const Path& top) const;

  /// Gives a freshly copied edit the time it had in the last build if it is the same, so that it is not rebuilt.
  void restore_time(const Path& top, const Edit& edit) const;

  /// Whether an incremental build could miss a difference between this tree and `next`: make does not notice new
  /// flags, nor an edited header or a deleted file unless the compiler recorded dependencies for it.
  [[nodiscard]] bool needs_clean_build(const Manifest& next, const std::string& build_command) const;

 private:
  struct Entry {
    int64_t modified_ns = 0;  ///< 0 for a folder.
    std::string edit_fingerprint;
  };
  std::map<std::string, Entry> entries_;
};

/// Removes a file or a folder, even one that was made read-only.
void remove_tree(const Path& path);

}  // namespace whittle
