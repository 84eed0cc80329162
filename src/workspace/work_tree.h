#pragma once

// Where revisions are built: a pool of reused checkouts in the user's cache folder.
//
// A program's path reaches its count through __FILE__, RUNPATH, getcwd and realpath. So both sides of every comparison
// are built here, the user's uncommitted edits too, and every work tree's path is padded to one length and depth.

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "workspace/build_recipe.h"
#include "workspace/manifest.h"
#include "workspace/revision.h"
#include "workspace/shell.h"

namespace whittle {

/// The first free work tree of a repository, held until destruction. Hold two to have two revisions built at once.
class WorkTree {
 public:
  WorkTree(const Repository& repository, const BuildRecipe& recipe);

  /// Checks out `revision`, lays `inputs` over it and runs the build command.
  [[nodiscard]] std::optional<CommandFailure> build(const Revision& revision, const std::vector<Edit>& inputs);

  [[nodiscard]] bool last_build_was_incremental() const { return incremental_; }
  /// Makes the next build start from nothing.
  void distrust() const;

  /// Removes what has appeared since the build, so that no benchmark finds the leavings of another.
  void remove_leftovers() const { manifest_.remove_unlisted(top_); }

  /// What the last checkout had to leave out.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  [[nodiscard]] const Path& top() const { return top_; }
  /// The counterpart of the folder that holds whittle.toml: where benchmarks run.
  [[nodiscard]] const Path& root() const { return root_; }

  /// The length and depth of every work tree's path. They differ from the usual only under a very long cache path.
  static std::string path_shape(const Repository& repository);
  /// Deletes the work trees that are not in use, and returns how many.
  static size_t remove_all(const Repository& repository);

 private:
  void check_out(const Revision& revision, const std::vector<Edit>& edits);
  void start_afresh(const Revision& revision, const std::vector<Edit>& edits);
  [[nodiscard]] std::optional<CommandFailure> run_build() const;

  const Repository& repository_;
  const BuildRecipe& recipe_;
  Descriptor lock_;
  Path records_;
  Path top_;
  Path root_;
  Manifest manifest_;
  bool incremental_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace whittle
