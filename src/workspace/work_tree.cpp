#include "workspace/work_tree.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "workspace/checkout.h"
#include "workspace/hashing.h"
#include "workspace/toolchain.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

constexpr int max_work_trees = 1000;
/// This leaves room for most cache folders, and is short enough for a socket's path (107 bytes) inside the tree.
constexpr size_t usual_length = 80;
constexpr size_t usual_depth = 11;

size_t depth_of(const Path& path) { return std::ranges::count(path.native(), '/'); }

/// The folder of a repository's work trees. Each is in a numbered slot, beside whittle's records of it.
Path pool_of(const Repository& repository) {
  const std::optional<Path> cache = cache_directory();
  if (!cache) throw could_not_measure("there is nowhere to build revisions; set XDG_CACHE_HOME or HOME");
  return fs::weakly_canonical(*cache) / "trees" / content_hash(repository.common_directory().string()).substr(0, 8);
}

Path slot_of(const Path& pool, int number) { return pool / fmt::format("{:03}", number); }

/// Lengthens a path to the usual length and depth, as in SLOT/_/_/______.
Path padded(Path slot) {
  while (depth_of(slot) + 1 < usual_depth) slot /= "_";
  const size_t used = slot.native().size() + 1;
  return slot / std::string(used < usual_length ? usual_length - used : 1, '_');
}

/// The lock file is beside the slot and is never deleted, so that all contenders lock the same one.
Descriptor try_to_lock(const Path& slot) {
  const Path path = slot.string() + ".lock";
  Descriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) return {};
  throw could_not_measure("cannot lock {}: {}; set XDG_CACHE_HOME to a local folder that you can write to",
                          path.string(), errno_text());
}

}  // namespace

WorkTree::WorkTree(const Repository& repository, const BuildRecipe& recipe) : repository_(repository), recipe_(recipe) {
  const Path pool = pool_of(repository);
  std::error_code reported_by_the_lock;
  fs::create_directories(pool, reported_by_the_lock);
  for (int number = 0; !lock_; ++number) {
    if (number == max_work_trees) throw could_not_measure("all {} work trees are in use; use fewer --jobs", number);
    records_ = slot_of(pool, number);
    lock_ = try_to_lock(records_);
  }
  top_ = padded(records_);
  root_ = recipe.root == repository.top() ? top_ : top_ / recipe.root.lexically_relative(repository.top());
}

std::optional<CommandFailure> WorkTree::build(const Revision& revision, const std::vector<Edit>& inputs) {
  std::vector<Edit> edits = revision.edits;
  edits.insert(edits.end(), inputs.begin(), inputs.end());
  const Path manifest_file = records_ / "manifest";
  const std::string fingerprint = hash_of_parts({recipe_.build, root_, toolchain_fingerprint(recipe_)});
  manifest_ = recipe_.incremental ? Manifest::load(manifest_file, fingerprint) : Manifest();
  distrust();  // Until the build ends, nothing in the tree can be trusted.

  incremental_ = !manifest_.empty();
  if (incremental_) {
    manifest_.remove_all_debris(top_);
    check_out(revision, edits);
    for (const Edit& edit : edits) manifest_.restore_time(top_, edit);
    incremental_ = !manifest_.needs_clean_build(Manifest::of_tree(top_), recipe_.build);
  }
  if (!incremental_) start_afresh(revision, edits);
  std::optional<CommandFailure> failure = run_build();

  // A commit's failure is stored for good, so try again from a clean tree in case the last build's products caused it.
  if (failure && incremental_ && revision.is_committed() && !failure->was_cut_short()) {
    start_afresh(revision, edits);
    failure = run_build();
  }
  manifest_ = Manifest::of_tree(top_, edits);
  if (!failure || !failure->was_cut_short()) manifest_.save(manifest_file, fingerprint);
  return failure;
}

void WorkTree::distrust() const { fs::remove(records_ / "manifest"); }

void WorkTree::check_out(const Revision& revision, const std::vector<Edit>& edits) {
  fs::create_directories(top_);
  warnings_ = check_out_commits(repository_, revision, top_, records_);
  lay_edits(repository_, edits, top_);
  fs::create_directories(root_);  // An old revision may be older than the project's folder.
}

void WorkTree::start_afresh(const Revision& revision, const std::vector<Edit>& edits) {
  incremental_ = false;
  remove_tree(top_);
  check_out(revision, edits);
}

std::optional<CommandFailure> WorkTree::run_build() const {
  return run_shell("the build", recipe_.build,
                   {.directory = root_,
                    .environment = environment_without_git(),
                    .input = lock_.get(),
                    .timeout = recipe_.build_timeout});
}

std::string WorkTree::path_shape(const Repository& repository) {
  const Path path = padded(slot_of(pool_of(repository), 0));
  return fmt::format("{} bytes, {} deep", path.native().size(), depth_of(path));
}

size_t WorkTree::remove_all(const Repository& repository) {
  const Path pool = pool_of(repository);
  size_t removed = 0;
  for (int number = 0; number < max_work_trees; ++number) {
    const Path slot = slot_of(pool, number);
    if (!fs::exists(slot)) continue;
    if (const Descriptor lock = try_to_lock(slot)) {
      fs::remove(slot / "manifest");
      remove_tree(slot);
      ++removed;
    }
  }
  return removed;
}

}  // namespace whittle
